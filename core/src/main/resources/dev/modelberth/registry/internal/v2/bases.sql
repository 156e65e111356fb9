-- A server that adapters share. Its row is written before it is created, and goes after it.
CREATE TABLE mb_servers (
  seq ${serial},
  name TEXT NOT NULL UNIQUE,
  ref TEXT NOT NULL,
  -- A hash of the base's artifact and of how it is served.
  base TEXT NOT NULL,
  -- The name of the first server that this one succeeds, or its own. The capacity is a lineage's.
  lineage TEXT NOT NULL,
  -- The ids of the base's artifact and of the adapters that it starts with, joined by commas.
  artifacts TEXT NOT NULL,
  endpoint TEXT NOT NULL DEFAULT '',
  grace BIGINT NOT NULL,
  keep_until BIGINT NOT NULL DEFAULT 0,
  closing INTEGER NOT NULL DEFAULT 0
);

-- A submission's use of an adapter on a server. It is one of the submission's resources.
CREATE TABLE mb_attachments (
  seq ${serial},
  ref TEXT NOT NULL UNIQUE,
  submission_id TEXT NOT NULL,
  adapter TEXT NOT NULL,
  server TEXT NOT NULL REFERENCES mb_servers (name)
);
CREATE INDEX mb_attachments_submission ON mb_attachments (submission_id);
