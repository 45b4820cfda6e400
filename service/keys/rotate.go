package keys

import "os"

const nextSuffix = "-next"

// Next returns the key that is to replace one, and makes it unless an interrupted rotation has. It is on disk before
// anything can come to depend on it.
func Next(dir, name string) ([]byte, error) {
	key, err := readOrMake(dir, name+nextSuffix)
	if err != nil {
		return nil, err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	_ = folder.Sync() // Windows cannot sync a folder.
	return key, folder.Close()
}

// Promote puts the key that Next made in the place of the old one.
func Promote(dir, name string) error { return os.Rename(path(dir, name+nextSuffix), path(dir, name)) }
