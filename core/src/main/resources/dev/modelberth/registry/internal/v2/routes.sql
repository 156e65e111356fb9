-- One row. Its version rises with each change that hosts must take up.
CREATE TABLE mb_traffic (
  version BIGINT NOT NULL
);
INSERT INTO mb_traffic VALUES (0);

-- The hosts that chat. The lease goes by the database's clock. Drained is the newest version that a
-- host has taken up and finished its earlier replies for. Batches counts those of its that are stored.
CREATE TABLE mb_hosts (
  id TEXT PRIMARY KEY,
  lease_until BIGINT NOT NULL,
  drained BIGINT NOT NULL,
  batches BIGINT NOT NULL
);

-- A trial compares one candidate with one stable release, and is numbered by the version at which it
-- began. It is 0 without a candidate.
CREATE TABLE mb_routes (
  name TEXT PRIMARY KEY,
  stable TEXT NOT NULL,
  candidate TEXT NOT NULL,
  share DOUBLE PRECISION NOT NULL,
  previous TEXT NOT NULL,
  promotion TEXT NOT NULL,
  trial BIGINT NOT NULL
);

-- Each route as a change left it. A removed one has no stable release.
CREATE TABLE mb_route_history (
  seq ${serial},
  change_id TEXT NOT NULL UNIQUE,
  name TEXT NOT NULL,
  stable TEXT NOT NULL,
  candidate TEXT NOT NULL,
  share DOUBLE PRECISION NOT NULL,
  previous TEXT NOT NULL,
  promotion TEXT NOT NULL,
  changed_at BIGINT NOT NULL,
  run_id TEXT NOT NULL,
  actor TEXT NOT NULL,
  reason TEXT NOT NULL
);
CREATE INDEX mb_route_history_name ON mb_route_history (name, seq);

-- The rows of these two go with their trial.
CREATE TABLE mb_trial_counts (
  trial BIGINT NOT NULL,
  share DOUBLE PRECISION NOT NULL,
  candidate INTEGER NOT NULL,
  measure TEXT NOT NULL,
  n BIGINT NOT NULL,
  PRIMARY KEY (trial, share, candidate, measure)
);

-- The conversations that have had their say on a signal. A draw is a hash of the conversation's key.
CREATE TABLE mb_trial_claims (
  trial BIGINT NOT NULL,
  draw BIGINT NOT NULL,
  signal TEXT NOT NULL,
  PRIMARY KEY (trial, draw, signal)
);
