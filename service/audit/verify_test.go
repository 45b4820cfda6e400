package audit_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cascade/cascade/service/audit"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/ledger"
	"github.com/cascade/cascade/store"
	st "github.com/cascade/cascade/store/storetest"
)

func TestUntouchedDataVerifies(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		st.Check(t, w.verifyDatabase())
		st.Check(t, w.verifyServer())
		first, began := w.head().Signed, deletion.Now()
		w, ids := w.history(seeded(1))
		for _, key := range []string{st.Signer(1).Key(), st.Signer(3).Key(), w.config.Signer.Key()} {
			w.trust = ledger.Trust{Key: key, Since: first}
			st.Check(t, w.verifyDatabase())
			st.Check(t, w.verifyServer())
			for _, id := range ids {
				header, _, err := ledger.CheckReceipt(*st.Must(w.client.Receipt(t.Context(), id)), key)
				if st.Check(t, err); header.State != st.Must(w.store.Get(t.Context(), id)).State {
					t.Errorf("the receipt of %s says %s", id, header.State)
				}
			}
		}
		for i, filter := range []deletion.Filter{
			{}, {State: deletion.StateBlocked}, {User: "alice"}, {Approver: "carol"}, {Cluster: "default"}, {Namespace: "prod"},
			{Kind: "Namespace"}, {Name: "web-1"}, {Labels: map[string]string{"ticket": "OPS-1"}}, {Outcome: deletion.OutcomeDeleted},
			{Since: deletion.Now()}, {Since: began, Until: deletion.Now()},
		} {
			if err := w.verifyExport(w.export(filter, deletion.ExportFormats[i%2]), 0); err != nil {
				t.Errorf("%+v: %v", filter, err)
			}
		}

		w.trust = ledger.Trust{Key: st.Signer(2).Key()}
		wantError(t, "the database under a stranger's key", w.verifyDatabase(), "never signed this log")
		wantError(t, "the server under a stranger's key", w.verifyServer(), "never signed this log")
	})
}

func TestLargeRecordsAndRecordsOfOneMomentVerify(t *testing.T) {
	t.Parallel()
	w, now := onPostgres(t), deletion.Now()
	for _, size := range []int{1, 2100, 2, 1} {
		d := st.Deletion(deletion.StateRunning, "alice", "shop", size)
		d.CreatedAt = now
		st.Check(t, w.store.Create(t.Context(), d, nil, nil))
		w.change(d.ID, st.Enter(deletion.StateSucceeded, st.Results(d.Plan.Items, deletion.OutcomeDeleted)...))
	}
	st.Check(t, w.verifyDatabase())
	summary := st.Must(w.verifier().Answers(t.Context()))
	if summary.Records != 4 || summary.Rows != 2104 {
		t.Errorf("verified %+v", summary)
	}
	st.Check(t, w.verifyExport(w.export(deletion.Filter{}, deletion.FormatCSV), 0))
}

func TestVerificationHoldsWhileTwoReplicasWrite(t *testing.T) {
	t.Parallel()
	w := onPostgres(t)
	w.tell(seeded(0), 0)
	var writers sync.WaitGroup
	for seed, replica := range slices.Repeat([]*world{w, open(t, w.config)}, 2) {
		writers.Go(func() {
			random := seeded(uint64(seed))
			for story := range 3 * stories {
				replica.tell(random, story)
			}
		})
	}
	done := make(chan struct{})
	go func() {
		writers.Wait()
		close(done)
	}()
	defer writers.Wait()
	for last := false; !last; {
		select {
		case <-done:
			last = true
		default:
		}
		since := w.head().Signed
		st.Check(t, w.verifyDatabase())
		st.Check(t, w.verifyServer())
		st.Check(t, w.verifyExport(w.export(deletion.Filter{Kind: "Pod"}, deletion.FormatNDJSON), 0))
		w.trust.Since = since
	}
}

// interrupted is a server on which something happens after its log has been read.
type interrupted struct {
	audit.Server
	happen func()
}

func (s interrupted) List(ctx context.Context, filter deletion.Filter) iter.Seq2[deletion.Deletion, error] {
	s.happen()
	return s.Server.List(ctx, filter)
}

func TestOnlyRecordsThatChangedMeanwhileAreExcused(t *testing.T) {
	t.Parallel()
	w, random := onPostgres(t), seeded(1)
	db, oldest := w.owner(), w.tell(random, 0)
	verifier := w.verifier()
	verify := func() error {
		waiting, blocked := w.tell(random, 6), w.tell(random, 4)
		verifier.Server = interrupted{w.client, func() {
			results := func(id string) []deletion.Result {
				return st.Results(st.Must(w.store.Items(t.Context(), id)), deletion.OutcomeDeleted)
			}
			w.change(waiting, st.Approve("carol"), st.Enter(deletion.StateSucceeded, results(waiting)...))
			w.change(blocked, st.Enter(deletion.StateSucceeded, results(blocked)...))
			w.tell(random, 0)
		}}
		_, err := verifier.Answers(t.Context())
		return err
	}
	st.Check(t, verify())
	st.Must(db.Exec("DELETE FROM results WHERE seq = (SELECT min(seq) FROM results)"))
	wantError(t, "lost results", verify(), oldest)
}

func TestAServerThatAnswersFalselyIsCaught(t *testing.T) {
	t.Parallel()
	const middle = "(SELECT seq FROM deletions ORDER BY seq OFFSET 1 LIMIT 1)"
	for _, test := range []struct{ name, statement, want string }{
		{"a changed outcome", "UPDATE results SET result = replace(result, 'Deleted', 'Kept') WHERE pos = 1 AND seq = " + middle,
			"row 4 of /v1/audit/objects is not what the log gives"},
		{"a hidden result", "UPDATE results SET replaced = 9 WHERE pos = 1 AND seq = " + middle, "row 4 of /v1/audit/objects should be of deletion"},
		{"hidden results", "DELETE FROM results WHERE seq = " + middle, "row 3 of /v1/audit/objects is of deletion"},
		{"another requester", "UPDATE deletions SET origin = replace(origin, 'alice', 'bo') WHERE seq = " + middle, "row 2 of /v1/deletions is not"},
		{"another state", "UPDATE deletions SET status = replace(status, 'Succeeded', 'Refused')", "row 1 of /v1/deletions is not"},
		{"a hidden deletion", "DELETE FROM deletions WHERE seq = (SELECT min(seq) FROM deletions)", "row 3 of /v1/deletions should be"},
		{"an invented deletion", "INSERT INTO deletions SELECT seq + 1, 'forged', steps, objects, late, early, lapses_at, finished_at, status, origin " +
			"FROM deletions WHERE seq = " + middle, `row 2 of /v1/deletions is of deletion "forged"`},
		{"a changed entry", "UPDATE entries SET data = convert_to(replace(convert_from(data, 'UTF8'), 'alice', 'bo'), 'UTF8') WHERE idx >= 5",
			"entry 5 is the first"},
		{"a removed entry", "DELETE FROM entries WHERE idx = 12", "entry 12 is missing"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			w := onPostgres(t)
			for range 3 {
				d := st.Deletion(deletion.StateRunning, "alice", "shop", 2)
				st.Check(t, w.store.Create(t.Context(), d, nil, nil))
				w.change(d.ID, st.Enter(deletion.StateSucceeded, st.Results(d.Plan.Items, deletion.OutcomeDeleted)...))
			}
			st.Must(w.owner().Exec(test.statement))
			wantError(t, "the server", w.verifyServer(), test.want)
		})
	}
}

func TestAnEntryThatIsChangedWithItsHashesIsCaught(t *testing.T) {
	t.Parallel()
	w := onPostgres(t)
	w.tell(seeded(1), 0)
	db := w.owner()
	good := readTable(db, "entries")
	bad := good.clone()
	var tree ledger.Tree
	for _, row := range bad.rows {
		data := bytes.ReplaceAll(row[4].([]byte), []byte("OwnerDeleted"), []byte("Target"))
		row[3], row[4] = tree.Append(ledger.Leaf(data)), data
	}
	st.Check(t, rewrite(db, good, bad))
	wantError(t, "the database", w.verifyDatabase(), "do not add up to the signed head")
	wantError(t, "the server", w.verifyServer(), "not to be in the signed log")
}

func TestARestoredBackupVerifiesExceptAgainstALaterCheckpoint(t *testing.T) {
	t.Parallel()
	w, random := onSQLite(t), seeded(1)
	w.tell(random, 0)
	backup := t.TempDir()
	st.Must(w.owner().Exec("VACUUM INTO ?", filepath.Join(backup, store.SQLiteFile)))
	w.tell(random, 3)
	witnessed := w.head().Signed

	w = open(t, store.Config{DataDir: backup, Signer: st.Signer(1)})
	w.tell(random, 0)
	w.tell(random, 0)
	st.Check(t, w.verifyDatabase())
	w.trust.Since = witnessed
	wantError(t, "the database", w.verifyDatabase(), "are not those of the earlier checkpoint")
	wantError(t, "the server", w.verifyServer(), "are not those of the earlier checkpoint")
}

func TestAnExportStaysGoodAndNamesItsFirstWrongRow(t *testing.T) {
	t.Parallel()
	w := onPostgres(t)
	d := st.Deletion(deletion.StateRunning, "alice", "shop", 4)
	st.Check(t, w.store.Create(t.Context(), d, nil, nil))
	w.change(d.ID, st.Enter(deletion.StateBlocked, st.Results(d.Plan.Items, deletion.OutcomeTerminating)...))
	filter := deletion.Filter{State: deletion.StateBlocked, Until: time.Now().Add(time.Hour)}
	csv, ndjson, emptyIndex := w.export(filter, deletion.FormatCSV), w.export(filter, deletion.FormatNDJSON), w.head().Size
	empty := w.export(deletion.Filter{User: "nobody"}, deletion.FormatCSV)
	w.change(d.ID, st.Enter(deletion.StateSucceeded, st.Results(d.Plan.Items, deletion.OutcomeDeleted)...))

	for header, file := range [][]byte{ndjson, csv} {
		st.Check(t, w.verifyExport(file, 0))
		st.Check(t, w.verifyExport(append(bytes.ReplaceAll(file, []byte("\n"), []byte("\r\n")), "\r\n"...), 0))
		lines := slices.Collect(bytes.Lines(file))
		rows := func(numbers ...int) []byte {
			return bytes.Join(append(lines[:header:header], deletion.Each(numbers, func(n int) []byte { return lines[header+n-1] })...), nil)
		}
		for want, bad := range map[string][]byte{
			"row 3 of the export is not what the log gives":      bytes.ReplaceAll(file, []byte("web-2"), []byte("web-9")),
			"row 2 of the export is not what the log gives":      rows(1, 3, 4),
			"row 4 of the export is missing: the file was cut":   rows(1, 2, 3),
			"row 5 of the export follows the one that is marked": rows(1, 2, 3, 4, 4),
			"row 4 of the export is damaged":                     file[:len(file)-40],
		} {
			wantError(t, fmt.Sprint("with header lines: ", header), w.verifyExport(bad, 0), want)
		}
	}

	if err := w.verifyExport(empty, 0); !errors.Is(err, audit.ErrNoRows) {
		t.Errorf("a file with no rows gave %v", err)
	}
	st.Check(t, w.verifyExport(empty, emptyIndex))
	wantError(t, "emptied", w.verifyExport(empty, emptyIndex-2), "row 1 of the export should be of deletion")
	wantError(t, "without its header", w.verifyExport(nil, emptyIndex), "not in the format")
	wantError(t, "another entry", w.verifyExport(csv, 1), "does not record an export")
}

func TestVerificationLeavesNoFileBehind(t *testing.T) {
	w, temporary := onSQLite(t), t.TempDir()
	w.tell(seeded(1), 0)
	t.Setenv("TMPDIR", temporary)
	st.Check(t, w.verifyServer())
	ctx, interrupt := context.WithCancel(t.Context())
	verifier := w.verifier()
	verifier.Server = interrupted{w.client, interrupt}
	if _, err := verifier.Answers(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted verification gave %v", err)
	}
	if left := st.Must(os.ReadDir(temporary)); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}
