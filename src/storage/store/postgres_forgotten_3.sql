-- All that stays of a name after `db forget`.
CREATE TABLE forgotten_user (
  salt TEXT PRIMARY KEY,
  digest BYTEA NOT NULL,  -- SHA-256 of the salt and the name.
  forgotten_ns BIGINT NOT NULL,
  keeps_totals BIGINT NOT NULL
);

SELECT set_config('search_path', quote_ident(current_schema) || ', pg_temp', true);

-- Agents must know of a name that they ship, but may not read the hashes.
CREATE FUNCTION forgettings_of(name TEXT) RETURNS TABLE (forgotten_ns BIGINT, keeps_totals BIGINT)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
  SELECT forgotten_ns, keeps_totals FROM forgotten_user
  WHERE digest = sha256(convert_to(salt || name, 'UTF8')) ORDER BY keeps_totals, forgotten_ns;
$$;
