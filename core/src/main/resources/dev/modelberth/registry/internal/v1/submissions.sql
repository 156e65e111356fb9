-- Times are milliseconds since 1970. Flags are 0 or 1. An empty text means "none".

CREATE TABLE mb_names (
  name TEXT PRIMARY KEY,
  version BIGINT NOT NULL
);

CREATE TABLE mb_submissions (
  seq ${serial},
  id TEXT NOT NULL UNIQUE,
  idempotency_key TEXT NOT NULL UNIQUE,
  spec TEXT NOT NULL,
  developer TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  status TEXT NOT NULL,
  status_at BIGINT NOT NULL,
  protected INTEGER NOT NULL DEFAULT 0,
  ineligible_reason TEXT NOT NULL DEFAULT '',
  pipeline TEXT NOT NULL DEFAULT '',
  runs INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX mb_submissions_status ON mb_submissions (status, seq);
CREATE INDEX mb_submissions_developer ON mb_submissions (developer, seq);

CREATE TABLE mb_labels (
  name TEXT NOT NULL,
  value TEXT NOT NULL,
  submission_seq BIGINT NOT NULL,
  PRIMARY KEY (name, value, submission_seq)
);

CREATE TABLE mb_history (
  seq ${serial},
  submission_id TEXT NOT NULL,
  changed_at BIGINT NOT NULL,
  status TEXT NOT NULL,
  protected INTEGER NOT NULL,
  actor TEXT NOT NULL,
  reason TEXT NOT NULL
);
CREATE INDEX mb_history_submission ON mb_history (submission_id, seq);

-- Values of a submission that no run produced, such as its pinned commit.
CREATE TABLE mb_facts (
  submission_id TEXT NOT NULL,
  name TEXT NOT NULL,
  version INTEGER NOT NULL,
  value TEXT NOT NULL,
  PRIMARY KEY (submission_id, name)
);

-- Tokenizer files. Fine-tunes of one base model share them.
CREATE TABLE mb_blobs (
  sha256 TEXT PRIMARY KEY,
  content ${blob} NOT NULL
);
