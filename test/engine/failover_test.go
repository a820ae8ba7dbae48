package engine_test

import "testing"

// Behind a pooler, a replica that lacks the last commits takes over without any connection breaking.
func TestCommitsThatTheDatabaseLosesAreMadeAgain(t *testing.T) {
	w := newWorld(t, 0)
	w.mineTransfers(20)
	ix := w.start(only(w.Endpoint(with(faults{FinalityDepth: 100}))))
	w.exact(ix)
	eachTable := func(statement string) {
		ix.Rows(`DO $$ DECLARE name text; BEGIN
			FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = 'test' AND tablename ~ '^_(state|contracts|coverage|headers|logs|events_\d+)$'
			LOOP EXECUTE format('` + statement + `', name); END LOOP; END $$`)
	}
	eachTable(`CREATE TABLE public.%1$I AS SELECT * FROM ONLY test.%1$I`)
	w.mineTransfers(3)
	w.exact(ix)
	eachTable(`DELETE FROM ONLY test.%1$I; INSERT INTO test.%1$I OVERRIDING SYSTEM VALUE SELECT * FROM public.%1$I`)
	w.mineTransfers(3)
	w.exact(ix)
}
