package store

import "context"

// HoldRestore tells every replica that this process is running a restore, until release is called or the process ends.
// The row only answers RestoreHeld: nothing is ever started or resumed from it.
func (s *Store) HoldRestore(ctx context.Context, id string) (release func(), err error) {
	renew := func(ctx context.Context) error {
		return s.write(ctx, func(q session) error {
			return q.Exec(`INSERT INTO running_restores (id, expires_at) VALUES (?, ?)
				ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at`, id, q.after(s.timing.lease)).Error
		})
	}
	if err := renew(ctx); err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	held, stop := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for sleep(held, s.timing.lease/5) {
			_ = renew(held) // The next renewal may yet come in time.
		}
	}()
	return func() {
		stop()
		<-stopped
		// A row that stays lapses by itself, and goes with the next restore's.
		_ = s.write(ctx, func(q session) error {
			return q.Exec("DELETE FROM running_restores WHERE id = ? OR expires_at <= ?", id, q.after(0)).Error
		})
	}, nil
}

// RestoreHeld reports whether some process is running a restore.
func (s *Store) RestoreHeld(ctx context.Context, id string) (bool, error) {
	var count int
	err := s.read(ctx, func(q session) error {
		return q.Raw("SELECT count(*) FROM running_restores WHERE id = ? AND expires_at > ?", id, q.after(0)).Row().Scan(&count)
	})
	return count > 0, err
}
