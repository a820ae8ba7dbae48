SET LOCAL search_path = {{.schema}};

-- The positions that were opened in the archive's hours. Amounts are in the tokens' smallest units.
CREATE TABLE _positions (
  opened_block     bigint,
  opened_tx        integer,
  opened_index     bigint,
  tx_hash          bytea   NOT NULL,
  opened_at        timestamptz NOT NULL,
  wallet           bytea   NOT NULL,
  pool             bytea   NOT NULL,
  owner            bytea   NOT NULL, -- as the pool knows it
  tick_lower       integer NOT NULL,
  tick_upper       integer NOT NULL,
  salt             bytea   NOT NULL, -- an NFT's id
  nft              boolean NOT NULL,
  fleeting         boolean NOT NULL, -- taken out in the block that opened it
  opened_liquidity numeric NOT NULL,
  opened_usd       float8  NOT NULL,
  value_locked_usd float8  NOT NULL, -- the pool's, before the opening
  collects         boolean NOT NULL, -- its fees come from Collect events, not from the swaps
  liquidity        numeric NOT NULL,
  capital_usd      float8  NOT NULL,
  deposited        float8[] NOT NULL,
  withdrawn        float8[] NOT NULL,
  fees             float8[] NOT NULL, -- less what has been withdrawn and not yet collected
  close_ratio      float8  NOT NULL,
  closed_at        timestamptz,
  result           float8,
  PRIMARY KEY (opened_block, opened_tx, opened_index)
);
CREATE INDEX ON _positions (pool) WHERE closed_at IS NULL;
CREATE INDEX ON _positions (closed_at) WHERE closed_at IS NOT NULL;

CREATE TABLE _wallets (
  wallet           bytea PRIMARY KEY,
  rank             integer NOT NULL,
  score            float8  NOT NULL,
  closed_positions integer NOT NULL,
  mean_result      float8  NOT NULL,
  gain_usd         float8  NOT NULL
);

CREATE TABLE _position_state (
  one           boolean PRIMARY KEY DEFAULT true CHECK (one),
  -- The positions reflect these settings, the hours before built_until, and the change log up to built_change.
  settings      text   NOT NULL DEFAULT '',
  built_until   timestamptz,
  built_change  bigint NOT NULL DEFAULT 0,
  built_hours   numeric NOT NULL DEFAULT 0, -- the sum of those hours' change ids, which a new build of one raises
  ranked_until  timestamptz,
  -- The change log has been searched for openings up to here.
  opened_change bigint NOT NULL DEFAULT 0
);
INSERT INTO _position_state DEFAULT VALUES;

CREATE VIEW lp_position AS
  SELECT wallet, pool, CASE WHEN nft THEN owner END AS manager, CASE WHEN nft THEN salt END AS token_id, tick_lower, tick_upper,
         opened_at, opened_block, tx_hash, closed_at, liquidity, capital_usd,
         deposited[1] AS deposited0, deposited[2] AS deposited1, withdrawn[1] AS withdrawn0, withdrawn[2] AS withdrawn1,
         CASE WHEN closed_at IS NOT NULL THEN fees[1] END AS fees0, CASE WHEN closed_at IS NOT NULL THEN fees[2] END AS fees1,
         CASE WHEN closed_at IS NOT NULL THEN close_ratio END AS close_ratio, result
  FROM _positions;

CREATE VIEW lp_wallet AS
  SELECT rank, wallet, score, closed_positions, mean_result, gain_usd, ranked_until AS as_of FROM _wallets, _position_state;
