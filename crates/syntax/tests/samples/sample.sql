\ir types.sql

-- The carts.
CREATE TABLE IF NOT EXISTS shop."Cart" (
    id serial,
    note text DEFAULT 'it''s (',
    CONSTRAINT cart_key PRIMARY KEY (id)
);

create unique index cart_note on shop."Cart" (note);

CREATE OR REPLACE FUNCTION total(cart integer)
RETURNS integer AS $body$
BEGIN
    RETURN 1;
END;
$body$ LANGUAGE plpgsql;

CREATE TRIGGER touch AFTER UPDATE ON items
BEGIN
    UPDATE items SET a = CASE WHEN b THEN 1 END;
END;

CREATE TYPE status AS ENUM ('open');
CREATE MATERIALIZED VIEW paid AS SELECT 1;

WITH recent AS (
    SELECT 1
), old AS (SELECT 2)
SELECT * FROM recent;
