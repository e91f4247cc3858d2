-- What keeps an old run from being pruned.
CREATE INDEX idempotency_keys_by_run ON idempotency_keys (run);
CREATE INDEX unfinished_children ON runs (root) WHERE root <> id AND status IN ('running', 'waiting');
