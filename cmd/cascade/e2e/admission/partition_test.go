//go:build unix

package admission

import (
	"io"
	"net"
	"net/url"
	"sync"
	"testing"

	st "github.com/cascade/cascade/store/storetest"
)

// behindPartition returns another URL for a database. While the lock is held, nothing that is sent there arrives.
func behindPartition(t *testing.T, database string) (string, sync.Locker) {
	address, listener, partition := st.Must(url.Parse(database)), st.Must(net.Listen("tcp", "127.0.0.1:0")), &sync.RWMutex{}
	t.Cleanup(func() { _ = listener.Close() })
	backend := address.Host
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", backend)
			if err != nil {
				_ = client.Close()
				continue
			}
			for _, ends := range [][2]net.Conn{{client, server}, {server, client}} {
				go func() {
					_, _ = io.Copy(held{ends[0], partition}, ends[1])
					_ = ends[0].Close()
				}()
			}
		}
	}()
	address.Host = listener.Addr().String()
	return address.String(), partition
}

type held struct {
	to        io.Writer
	partition *sync.RWMutex
}

func (h held) Write(data []byte) (int, error) {
	h.partition.RLock()
	defer h.partition.RUnlock()
	return h.to.Write(data)
}
