CREATE TABLE mb_runs (
  seq ${serial},
  id TEXT NOT NULL UNIQUE,
  submission_id TEXT NOT NULL,
  parent_id TEXT NOT NULL,
  pipeline TEXT NOT NULL,
  follow_up TEXT NOT NULL,
  is_exclusive INTEGER NOT NULL,
  is_required INTEGER NOT NULL,
  shape TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  -- The outcome is settled first, and the run ends when it has cleaned up.
  status TEXT NOT NULL DEFAULT '',
  cause TEXT NOT NULL DEFAULT '',
  ended INTEGER NOT NULL DEFAULT 0,
  cancel_requested INTEGER NOT NULL DEFAULT 0,
  stage TEXT NOT NULL DEFAULT '',
  stage_at BIGINT NOT NULL,
  -- The lease, by the database's clock. Writes counts the appends under this fence.
  holder TEXT NOT NULL DEFAULT '',
  lease_until BIGINT NOT NULL DEFAULT 0,
  fence BIGINT NOT NULL DEFAULT 0,
  writes BIGINT NOT NULL DEFAULT 0,
  -- Crashes are counted since the run last got further than ever before.
  crashes INTEGER NOT NULL DEFAULT 0,
  furthest INTEGER NOT NULL DEFAULT -1
);
CREATE INDEX mb_runs_submission ON mb_runs (submission_id);
CREATE INDEX mb_runs_open ON mb_runs (seq) WHERE ended = 0 OR holder <> '';

CREATE TABLE mb_stages (
  run_id TEXT NOT NULL,
  stage TEXT NOT NULL,
  position INTEGER NOT NULL,
  outcome TEXT NOT NULL,
  started_at BIGINT NOT NULL,
  nanos BIGINT NOT NULL,
  reason TEXT NOT NULL,
  PRIMARY KEY (run_id, stage)
);

CREATE TABLE mb_results (
  run_id TEXT NOT NULL,
  name TEXT NOT NULL,
  stage TEXT NOT NULL,
  version INTEGER NOT NULL,
  value TEXT NOT NULL,
  PRIMARY KEY (run_id, name)
);

CREATE TABLE mb_checkpoints (
  seq ${serial},
  run_id TEXT NOT NULL,
  stage TEXT NOT NULL,
  entry TEXT NOT NULL
);
CREATE INDEX mb_checkpoints_stage ON mb_checkpoints (run_id, stage, seq);

-- State is held, stopping, stopped or due. A row goes when its resource has.
CREATE TABLE mb_resources (
  seq ${serial},
  submission_id TEXT NOT NULL,
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  data TEXT NOT NULL,
  run_id TEXT NOT NULL,
  stage TEXT NOT NULL,
  lifetime TEXT NOT NULL,
  state TEXT NOT NULL,
  error TEXT NOT NULL DEFAULT '',
  -- Until when a host may be removing it outside any run, by the database's clock.
  paying_until BIGINT NOT NULL DEFAULT 0,
  UNIQUE (submission_id, kind, name)
);
CREATE INDEX mb_resources_run ON mb_resources (run_id);
CREATE INDEX mb_resources_kind ON mb_resources (kind, name);
CREATE INDEX mb_resources_state ON mb_resources (state);

-- One row for each named limit, locked while its places are counted.
CREATE TABLE mb_limits (
  kind TEXT PRIMARY KEY
);

CREATE TABLE mb_events (
  seq ${serial},
  submission_id TEXT NOT NULL,
  run_id TEXT NOT NULL,
  happened_at BIGINT NOT NULL,
  type TEXT NOT NULL,
  stage TEXT NOT NULL,
  message TEXT NOT NULL,
  -- How a stage or run ended, and the stage's start and duration.
  outcome TEXT NOT NULL,
  started_at BIGINT NOT NULL,
  nanos BIGINT NOT NULL
);
CREATE INDEX mb_events_submission ON mb_events (submission_id, seq);
