SET LOCAL search_path = {{.schema}};

-- The pools that are tracked, or have been.
CREATE TABLE _pools (
  pool            bytea PRIMARY KEY,
  dex             text    NOT NULL,
  protocol        text    NOT NULL,
  address         bytea   NOT NULL,
  token0          bytea   NOT NULL,
  token1          bytea   NOT NULL,
  symbol0         text    NOT NULL,
  symbol1         text    NOT NULL,
  decimals0       integer NOT NULL, -- -1 where the token does not say
  decimals1       integer NOT NULL,
  fee             integer NOT NULL,
  tick_spacing    integer NOT NULL,
  hooks           bytea   NOT NULL,
  protocol_share0 float8  NOT NULL,
  protocol_share1 float8  NOT NULL,
  listed          boolean NOT NULL,
  tracked         boolean NOT NULL DEFAULT true,
  since           timestamptz NOT NULL,
  above_floor     timestamptz NOT NULL -- the last hour in which it was
) WITH (fillfactor = 50);

-- The pools' states after a block that ends an hour, kept because nodes drop them.
CREATE TABLE _pool_readings (
  block_hash bytea PRIMARY KEY,
  states     jsonb COMPRESSION lz4 NOT NULL
);

CREATE TABLE _archive_hours (
  hour        timestamptz PRIMARY KEY,
  first_block bigint  NOT NULL,
  last_block  bigint  NOT NULL, -- below first_block where the hour has no block
  last_hash   bytea   NOT NULL, -- empty where a longer history has added the hour, until it is built
  exact       boolean NOT NULL, -- the state at both ends could be read
  change_id   bigint  NOT NULL, -- it reflects the change log up to here
  stale       boolean NOT NULL DEFAULT false
);
CREATE INDEX ON _archive_hours (last_block);
CREATE INDEX ON _archive_hours (hour) WHERE stale;

-- Ratios are of token1 to token0, in their smallest units.
CREATE TABLE _archive_rows (
  pool             bytea,
  hour             timestamptz,
  swap_count       integer NOT NULL,
  volume0          numeric NOT NULL,
  volume1          numeric NOT NULL,
  open_tick        integer NOT NULL,
  close_tick       integer NOT NULL,
  low_tick         integer NOT NULL,
  high_tick        integer NOT NULL,
  open_ratio       float8  NOT NULL,
  close_ratio      float8  NOT NULL,
  liquidity        numeric NOT NULL,
  balance0         numeric,
  balance1         numeric,
  fee_growth0      numeric NOT NULL,
  fee_growth1      numeric NOT NULL,
  fee_exact        boolean NOT NULL,
  price0_usd       float8,
  price1_usd       float8,
  volume_usd       float8,
  fees_usd         float8,
  value_locked_usd float8,
  PRIMARY KEY (hour, pool)
);
CREATE INDEX ON _archive_rows (pool, hour);

CREATE TABLE _head_hours (
  hour        timestamptz PRIMARY KEY,
  first_block bigint  NOT NULL,
  last_block  bigint  NOT NULL,
  open_hash   bytea   NOT NULL,
  close_hash  bytea   NOT NULL,
  swap_count  bigint  NOT NULL,
  pools       bytea[] NOT NULL, -- those that were asked about
  captured_at timestamptz NOT NULL DEFAULT clock_timestamp()
);

CREATE TABLE _head_rows (
  LIKE _archive_rows,
  PRIMARY KEY (hour, pool),
  FOREIGN KEY (hour) REFERENCES _head_hours ON DELETE CASCADE
);

CREATE TABLE _pool_metrics (
  pool          bytea,
  hour          timestamptz,
  range_bps     integer,
  source        text    NOT NULL,
  tick_lower    integer NOT NULL,
  tick_upper    integer NOT NULL,
  fees0         float8  NOT NULL,
  fees1         float8  NOT NULL,
  fee_yield     float8  NOT NULL,
  loss          float8  NOT NULL,
  time_in_range float8  NOT NULL,
  net_apr       float8  NOT NULL,
  fee_exact     boolean NOT NULL,
  PRIMARY KEY (hour, pool, range_bps)
);
CREATE INDEX ON _pool_metrics (pool, hour);

-- One row, once the first hour is known. `hour` is the last that was judged.
CREATE TABLE _opp_cursor (
  one        boolean PRIMARY KEY DEFAULT true CHECK (one),
  first_hour timestamptz NOT NULL,
  hour       timestamptz,
  source     text,
  updated_at timestamptz NOT NULL DEFAULT clock_timestamp()
);

-- One row: the writer's SignalsReady, for standbys.
CREATE TABLE _pool_status (
  one     boolean PRIMARY KEY DEFAULT true CHECK (one),
  ready   boolean NOT NULL DEFAULT false,
  reason  text    NOT NULL DEFAULT 'Starting',
  message text    NOT NULL DEFAULT ''
);
INSERT INTO _pool_status DEFAULT VALUES;

{{define "hours"}}
  SELECT pool, hour, first_block, last_block, swap_count, volume0, volume1, open_tick, close_tick, low_tick, high_tick,
         open_ratio * scale AS open_price, close_ratio * scale AS close_price, liquidity, balance0, balance1,
         fee_growth0, fee_growth1, fee_exact, price0_usd, price1_usd, volume_usd, fees_usd, value_locked_usd
{{end}}
{{define "scales"}}
  (SELECT pool, 10::float8 ^ (greatest(decimals0, 0) - greatest(decimals1, 0)) AS scale FROM _pools) AS scales USING (pool)
{{end}}

CREATE VIEW pool_hour AS {{template "hours"}}, NOT stale AS final
  FROM _archive_rows JOIN _archive_hours USING (hour) JOIN {{template "scales"}};

CREATE VIEW head_pool_hour AS {{template "hours"}}
  FROM _head_rows JOIN (SELECT hour, first_block, last_block FROM _head_hours) AS hours USING (hour) JOIN {{template "scales"}};

CREATE VIEW head_hour AS
  SELECT hour, first_block, last_block, open_hash, close_hash, swap_count, cardinality(pools) AS pool_count, captured_at FROM _head_hours;

CREATE VIEW pools AS
  SELECT pool, dex, protocol, address, token0, token1, symbol0, symbol1,
         nullif(decimals0, -1) AS decimals0, nullif(decimals1, -1) AS decimals1, fee, tick_spacing, hooks, listed, tracked, since,
         hour, close_price AS price, price0_usd, price1_usd, value_locked_usd
  FROM _pools p
  LEFT JOIN LATERAL (
    SELECT * FROM (
      (SELECT hour, close_price, price0_usd, price1_usd, value_locked_usd FROM pool_hour h WHERE h.pool = p.pool ORDER BY hour DESC LIMIT 1)
      UNION ALL
      SELECT hour, close_price, price0_usd, price1_usd, value_locked_usd FROM head_pool_hour h WHERE h.pool = p.pool
        AND hour = (SELECT max(hour) FROM _head_hours)
    ) AS hours ORDER BY hour DESC LIMIT 1
  ) AS newest ON true;

CREATE VIEW pool_metric AS
  SELECT pool, hour, range_bps, hour + interval '1 hour' AS as_of, source, tick_lower, tick_upper,
         fees0, fees1, fee_yield, loss, time_in_range, net_apr, fee_exact
  FROM _pool_metrics;

CREATE VIEW opp_cursor AS
  SELECT chain_id AS chain, hour, hour + interval '1 hour' AS as_of, source, updated_at,
         (SELECT max(hour) + interval '1 hour' FROM _archive_hours) AS archived_until
  FROM _opp_cursor, _state WHERE hour IS NOT NULL;
