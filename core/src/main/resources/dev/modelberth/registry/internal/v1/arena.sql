-- A submission is named by its seq here, which keeps millions of rows small.

-- The winner is empty until the vote.
CREATE TABLE mb_battles (
  id TEXT PRIMARY KEY,
  left_seq BIGINT NOT NULL,
  right_seq BIGINT NOT NULL,
  left_length INTEGER NOT NULL,
  right_length INTEGER NOT NULL,
  winner TEXT NOT NULL,
  fought_at BIGINT NOT NULL
);
CREATE INDEX mb_battles_open ON mb_battles (fought_at) WHERE winner = '';

-- The votes again, as counts. A fit reads this table and never the battles.
CREATE TABLE mb_pairs (
  seq ${serial},
  low_seq BIGINT NOT NULL,
  high_seq BIGINT NOT NULL,
  length_gap INTEGER NOT NULL,
  low_wins INTEGER NOT NULL,
  high_wins INTEGER NOT NULL,
  ties INTEGER NOT NULL,
  UNIQUE (low_seq, high_seq, length_gap)
);

-- A trial lasts from one deployment to the next, and is numbered by the submission's newest
-- pipeline run. The last three columns are its evidence.
CREATE TABLE mb_standings (
  submission_seq BIGINT PRIMARY KEY,
  battles BIGINT NOT NULL,
  wins BIGINT NOT NULL,
  ties BIGINT NOT NULL,
  trial BIGINT NOT NULL,
  trial_battles BIGINT NOT NULL,
  cautious DOUBLE PRECISION NOT NULL,
  steady DOUBLE PRECISION NOT NULL,
  bold DOUBLE PRECISION NOT NULL
);

-- One row: the last fit.
CREATE TABLE mb_fit (
  fitted_at BIGINT NOT NULL,
  battles BIGINT NOT NULL,
  models INTEGER NOT NULL,
  group_count INTEGER NOT NULL,
  approximate INTEGER NOT NULL,
  anchor TEXT NOT NULL,
  center DOUBLE PRECISION NOT NULL,
  control_length INTEGER NOT NULL,
  length_effect DOUBLE PRECISION NOT NULL
);
INSERT INTO mb_fit VALUES (0, 0, 0, 0, 0, '', 1000, 0, 0);

CREATE TABLE mb_ratings (
  submission_seq BIGINT PRIMARY KEY,
  position INTEGER NOT NULL UNIQUE,
  rating DOUBLE PRECISION NOT NULL,
  lower_end DOUBLE PRECISION NOT NULL,
  upper_end DOUBLE PRECISION NOT NULL,
  place INTEGER NOT NULL,
  rated_battles BIGINT NOT NULL,
  rated_wins BIGINT NOT NULL,
  rated_ties BIGINT NOT NULL,
  group_number INTEGER NOT NULL,
  bar DOUBLE PRECISION NOT NULL
);
