-- +goose Up

-- A saved plan is in no log, so it is signed by itself. One without a signature can be read, and not executed.
ALTER TABLE saved_plans ADD COLUMN signature TEXT NOT NULL DEFAULT '';

-- What it takes of its requester's budget.
ALTER TABLE saved_plans ADD COLUMN bytes BIGINT NOT NULL DEFAULT 0;
UPDATE saved_plans SET bytes = octet_length(header) + octet_length(terms) + octet_length(items)
    + (SELECT coalesce(sum(octet_length(c.items)), 0) FROM saved_chunks c WHERE c.id = saved_plans.id);

-- A deletion that has ended keeps its work row while any of its objects is Terminating or Remaining.
INSERT INTO work (id, phase, due_at, begun)
SELECT id, 'idle', 0, TRUE FROM deletions
WHERE finished_at > 0 AND seq IN (SELECT seq FROM terms WHERE term IN ('outcome=Terminating', 'outcome=Remaining'));
