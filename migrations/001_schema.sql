-- Names that start with an underscore are the indexer's own. Users query the views.
SET LOCAL search_path = {{.schema}};

-- One row. Every write updates it last, which checks the epoch and puts commits in order.
CREATE TABLE _state (
  owner         text   NOT NULL,
  chain_id      bigint NOT NULL,
  epoch         bigint NOT NULL DEFAULT 0,
  head          bigint NOT NULL DEFAULT 0,
  top           bigint,
  final         bigint,
  violation     text   NOT NULL DEFAULT '',
  confirmations bigint,
  readers       text[] NOT NULL DEFAULT '{}',
  layout        text   NOT NULL DEFAULT '' -- changes with the views
);

-- One row: who may write, and what it has learnt that should outlast it.
CREATE TABLE _lease (
  holder  text        NOT NULL DEFAULT '',
  expires timestamptz NOT NULL DEFAULT '-infinity',
  notes   jsonb       NOT NULL DEFAULT '{}',
  loaded  text        NOT NULL DEFAULT '' -- the setup whose workers may leave
);
INSERT INTO _lease DEFAULT VALUES;

CREATE TABLE _contracts (
  id              integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
  name            text    NOT NULL UNIQUE,
  active          boolean NOT NULL DEFAULT true,
  stream          integer NOT NULL DEFAULT 0,
  latest_block    bigint, -- what `startBlock: latest` came to
  lookback        interval NOT NULL DEFAULT '0', -- the pools' history that it was found for
  -- The selection of raw logs that the contract's tables hold.
  applied_stream  integer NOT NULL DEFAULT 0,
  applied_from    bigint  NOT NULL DEFAULT 0,
  applied_to      bigint  NOT NULL DEFAULT 0,
  scanned_block   bigint  NOT NULL DEFAULT -1,
  proven_block    bigint  NOT NULL DEFAULT -1,
  finalized_block bigint  NOT NULL DEFAULT -1,
  -- Retention has deleted or skipped the blocks below kept_from, most recently after this entry of the change log.
  kept_from       bigint  NOT NULL DEFAULT 0,
  expired_after   bigint  NOT NULL DEFAULT -1,
  updated_at      timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 50);

CREATE TABLE _streams (
  id         integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
  contract   integer NOT NULL,
  definition bytea   NOT NULL -- JSON
);

CREATE TABLE _coverage (
  stream      integer,
  endpoint    text,
  method      text,
  provisional boolean, -- read above the finalized block, and not yet shown to be final
  doubted     boolean, -- stored, but to be read again
  blocks      int8multirange NOT NULL,
  updated_at  timestamptz    NOT NULL DEFAULT now(),
  PRIMARY KEY (stream, endpoint, method, provisional, doubted)
) WITH (fillfactor = 50);

CREATE TABLE _audits (
  endpoint     text PRIMARY KEY,
  url_digest   text    NOT NULL,
  audited      int8multirange NOT NULL,
  samples      bigint  NOT NULL,
  missing_logs text    NOT NULL -- the evidence, or empty
);

-- Which table _events_N holds an event of a contract. Contracts that are added together share tables.
-- Without a view, the rows are being built, or are left over.
CREATE SEQUENCE _table_numbers AS integer;
CREATE TABLE _tables (
  number   integer,
  contract integer,
  view     text UNIQUE,
  key      text    NOT NULL,
  erc20    boolean NOT NULL DEFAULT false,
  PRIMARY KEY (number, contract)
);

-- The views that follow from the spec. One that changes gets a new id, which tells its readers to start again.
CREATE TABLE _views (
  name     text PRIMARY KEY,
  contract integer,
  digest   text NOT NULL,
  id       integer UNIQUE GENERATED ALWAYS AS IDENTITY
);

-- _rollup_N holds the aggregates of the blocks up to `folded`; the view adds the blocks above.
CREATE TABLE _rollups (
  number    integer   PRIMARY KEY,
  view      text      NOT NULL UNIQUE,
  digest    text      NOT NULL,
  contracts integer[] NOT NULL,
  folded    bigint    NOT NULL DEFAULT -1,
  folding   bigint    NOT NULL DEFAULT -1
);

CREATE TABLE _headers (
  block_number bigint PRIMARY KEY,
  block_time   timestamptz NOT NULL,
  block_hash   bytea NOT NULL,
  parent_hash  bytea NOT NULL
);

-- Raw logs of one block. Each element of `logs` is: contract (4 bytes), transaction index (4), log index (8),
-- transaction hash (32), address (20), number of topics (1), topics, data.
CREATE TABLE _logs (
  block_number bigint      NOT NULL,
  block_time   timestamptz NOT NULL,
  block_hash   bytea       NOT NULL,
  parent_hash  bytea,
  contracts    integer[]   NOT NULL,
  logs         bytea[] COMPRESSION lz4 NOT NULL
);
CREATE INDEX ON _logs (block_number);
CREATE INDEX ON _logs (block_time);

CREATE TABLE _children (
  block_number bigint  NOT NULL,
  log_index    bigint  NOT NULL,
  tx_index     integer NOT NULL,
  contract     integer NOT NULL,
  address      bytea   NOT NULL
);
CREATE INDEX ON _children (block_number);

CREATE TABLE _transactions (
  block_number bigint,
  block_hash   bytea,
  tx_hash      bytea,
  tx_from      bytea,
  tx_to        bytea,
  tx_value     numeric,
  tx_nonce     numeric,
  tx_gas       numeric,
  tx_input     bytea,
  tx_type      integer,
  PRIMARY KEY (block_number, tx_hash, block_hash)
);

CREATE TABLE _receipts (
  block_number           bigint,
  block_hash             bytea,
  tx_hash                bytea,
  tx_status              integer,
  tx_gas_used            numeric,
  tx_effective_gas_price numeric,
  PRIMARY KEY (block_number, tx_hash, block_hash)
);

-- A call that is made once for each address has block -1 and an empty hash.
CREATE TABLE _calls (
  block_number bigint,
  block_hash   bytea,
  address      bytea,
  function     text,
  result       text,
  PRIMARY KEY (block_number, address, function, block_hash)
);

CREATE TABLE _changes (
  id           bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
  stamp        integer   NOT NULL DEFAULT floor(random() * 2147483647), -- tells it from an entry that a restore lost
  kind         text      NOT NULL,
  streams      integer[] NOT NULL,
  contracts    integer[] NOT NULL,
  from_block   bigint    NOT NULL,
  to_block     bigint    NOT NULL,
  followed     boolean   NOT NULL DEFAULT false, -- stored by the follower
  reorg_id     bigint,   -- of a retraction
  -- Where blocks had been stored before: which logs were added.
  only_blocks  bigint[],
  only_indexes bigint[],
  ended        text[],   -- of a reset, which has no blocks: the views, as contract/event, that were emptied or dropped
  trace_id     text,
  created_at   timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX ON _changes (id) WHERE kind <> 'add';
INSERT INTO _changes (id, kind, streams, contracts, from_block, to_block) OVERRIDING SYSTEM VALUE VALUES (0, 'add', '{}', '{}', 0, 0);

CREATE TABLE _reorgs (
  id           bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
  kind         text   NOT NULL,
  from_block   bigint NOT NULL,
  to_block     bigint NOT NULL,
  logs_removed bigint NOT NULL,
  logs_added   bigint NOT NULL,
  created_at   timestamptz NOT NULL DEFAULT clock_timestamp()
);

CREATE TABLE _removed_logs (
  reorg_id     bigint      NOT NULL,
  block_number bigint      NOT NULL,
  block_time   timestamptz NOT NULL,
  block_hash   bytea       NOT NULL,
  logs         bytea[]     NOT NULL
);
CREATE INDEX ON _removed_logs (reorg_id);

-- The rows that a reorg or repair took out of the views, as those showed them.
CREATE TABLE _retracted (
  reorg_id     bigint,
  view         integer REFERENCES _views (id) ON DELETE CASCADE,
  block_number bigint,
  tx_index     integer,
  log_index    bigint,
  row          jsonb NOT NULL,
  PRIMARY KEY (view, reorg_id, block_number, tx_index, log_index)
);

-- How far each sink has got.
CREATE TABLE _sinks (
  name       text PRIMARY KEY,
  cursor     text  NOT NULL,
  began      text  NOT NULL, -- the spec's from, when the sink was new
  status     jsonb NOT NULL,
  updated_at timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 50);

CREATE TABLE _requests (
  id          bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
  request     jsonb NOT NULL,
  key         text UNIQUE, -- of an annotation, which is carried out once
  outcome     text,
  failed      boolean NOT NULL DEFAULT false,
  created_at  timestamptz NOT NULL DEFAULT now()
);

-- Backfill workers, and the reads that the writer offers them. They store nothing themselves.
CREATE UNLOGGED TABLE _workers (
  name  text PRIMARY KEY,
  setup text    NOT NULL,
  slots integer NOT NULL,
  seen  timestamptz NOT NULL
);

CREATE UNLOGGED TABLE _tasks (
  id     bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
  setup  text  NOT NULL,
  task   bytea NOT NULL,
  worker text,
  result bytea COMPRESSION lz4
);

-- Tables without a key must still take updates and deletes when a publication of all tables includes them.
ALTER TABLE _version REPLICA IDENTITY FULL;
ALTER TABLE _state REPLICA IDENTITY FULL;
ALTER TABLE _lease REPLICA IDENTITY FULL;
ALTER TABLE _logs REPLICA IDENTITY FULL;
ALTER TABLE _children REPLICA IDENTITY FULL;
ALTER TABLE _removed_logs REPLICA IDENTITY FULL;

CREATE FUNCTION bytes(text) RETURNS bytea LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
  RETURN decode(regexp_replace($1, '^0[xX]', ''), 'hex');

CREATE FUNCTION hex(bytea) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
  RETURN '0x' || encode($1, 'hex');

{{.stringBytes}}

CREATE FUNCTION _unpack(logs bytea[])
RETURNS TABLE (contract integer, tx_index integer, log_index bigint, tx_hash bytea, address bytea, topics bytea[], data bytea)
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 20 AS $$
  SELECT ('x' || encode(substr(log, 1, 4), 'hex'))::bit(32)::integer,
         ('x' || encode(substr(log, 5, 4), 'hex'))::bit(32)::integer,
         ('x' || encode(substr(log, 9, 8), 'hex'))::bit(64)::bigint,
         substr(log, 17, 32),
         substr(log, 49, 20),
         (ARRAY[substr(log, 70, 32), substr(log, 102, 32), substr(log, 134, 32), substr(log, 166, 32)])[1:get_byte(log, 68)],
         substr(log, 70 + 32 * get_byte(log, 68))
  FROM unnest(logs) AS log
$$;

CREATE VIEW blocks AS
  SELECT DISTINCT ON (block_number, block_time) block_number, block_hash, parent_hash, block_time AS timestamp
  FROM (
    SELECT block_number, block_hash, parent_hash, block_time FROM _headers WHERE block_number >= (SELECT final FROM _state)
    UNION ALL
    SELECT block_number, block_hash, parent_hash, block_time FROM _logs
  ) AS known
  ORDER BY block_number, block_time, parent_hash NULLS LAST;

CREATE VIEW indexer_checkpoints AS
  SELECT name AS id,
         scanned_block AS last_scanned_block,
         coalesce((SELECT block_hash FROM _headers WHERE block_number = scanned_block),
                  (SELECT block_hash FROM _logs WHERE block_number = scanned_block LIMIT 1)) AS last_scanned_block_hash,
         proven_block AS last_proven_block,
         finalized_block AS last_finalized_block,
         updated_at
  FROM _contracts
  WHERE active AND name NOT LIKE 'factory:%';

CREATE VIEW coverage AS
  SELECT c.name AS contract, v.stream, c.active AND v.stream = c.stream AS current,
         lower(r) AS from_block, upper(r) - 1 AS to_block,
         CASE v.method WHEN 'Proven' THEN 'Proven' ELSE 'Anchored' END AS level,
         nullif(v.endpoint, '') AS endpoint, v.provisional, v.doubted, v.updated_at
  FROM _coverage v
  JOIN _streams s ON s.id = v.stream
  JOIN _contracts c ON c.id = s.contract
  CROSS JOIN unnest(v.blocks) AS r;

CREATE VIEW changes AS
  SELECT g.id, g.kind, c.name AS contract, s.id AS stream, g.from_block, g.to_block, g.trace_id, g.created_at
  FROM _changes g
  JOIN _streams s ON s.id = ANY (g.streams)
  JOIN _contracts c ON c.id = s.contract;

CREATE VIEW reorgs AS
  SELECT id, kind, from_block, to_block, to_block - from_block + 1 AS depth, logs_removed, logs_added, created_at FROM _reorgs;

CREATE VIEW removed_logs AS
  SELECT r.reorg_id, c.name AS contract, r.block_number, r.block_time, r.block_hash,
         l.log_index, l.tx_index, l.tx_hash, l.address, l.topics, l.data
  FROM _removed_logs r
  CROSS JOIN _unpack(r.logs) l
  JOIN _contracts c ON c.id = l.contract;
