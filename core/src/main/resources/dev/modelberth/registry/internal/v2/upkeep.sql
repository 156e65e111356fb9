-- The run that a resource goes back to, if the redeploy that took it over does not succeed.
ALTER TABLE mb_resources ADD COLUMN inherited_from TEXT NOT NULL DEFAULT '';

-- Who is removing a resource outside any run, under the lease in paying_until.
ALTER TABLE mb_resources ADD COLUMN reclaimer TEXT NOT NULL DEFAULT '';

CREATE INDEX mb_history_time ON mb_history (changed_at);
