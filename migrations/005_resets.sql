SET LOCAL search_path = {{.schema}};

-- An entry of the kind 'reset' has no blocks. It names, as contract/event, the views that were emptied or dropped.
ALTER TABLE _changes ADD COLUMN ended text[];
CREATE INDEX ON _changes (id) WHERE kind <> 'add';
