"""The database's schema. Entry `n` leads from version `n` to `n + 1`; never edit a released one."""

MIGRATIONS = (
    """
    CREATE TABLE studies (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        uid TEXT NOT NULL UNIQUE,
        patient_id TEXT NOT NULL,
        accession TEXT NOT NULL,
        study_date TEXT NOT NULL,
        indications TEXT NOT NULL,          -- JSON list: what the route declares
        state TEXT NOT NULL,
        opened REAL NOT NULL,               -- when the latest batch of images began to arrive
        changed REAL NOT NULL,
        due REAL NOT NULL DEFAULT 0,
        failures INTEGER NOT NULL DEFAULT 0,
        repeated INTEGER NOT NULL DEFAULT 0, -- whether that batch held images that were already here
        reason TEXT,
        series TEXT NOT NULL DEFAULT '[]'   -- JSON list: each series, and why it was passed over
    );
    CREATE INDEX studies_by_state ON studies (state, due);
    CREATE TABLE results (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        study INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
        version INTEGER NOT NULL,
        content TEXT NOT NULL,              -- as in result.json
        returned REAL NOT NULL DEFAULT 0,   -- when a sender last routed one of its objects back to us
        UNIQUE (study, version)
    );
    CREATE TABLE objects (
        uid TEXT PRIMARY KEY,
        result INTEGER NOT NULL REFERENCES results ON DELETE CASCADE,
        kind TEXT NOT NULL,
        sop_class TEXT NOT NULL
    );
    CREATE INDEX objects_by_result ON objects (result);
    CREATE TABLE deliveries (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        object TEXT NOT NULL REFERENCES objects ON DELETE CASCADE,
        destination TEXT NOT NULL,
        ae_title TEXT NOT NULL,
        due REAL NOT NULL,
        delivered REAL,
        failures INTEGER NOT NULL DEFAULT 0,
        repeats INTEGER NOT NULL DEFAULT 0,
        problem TEXT,
        UNIQUE (object, destination)
    );
    CREATE INDEX deliveries_waiting ON deliveries (destination, due) WHERE delivered IS NULL;
    """,
)
