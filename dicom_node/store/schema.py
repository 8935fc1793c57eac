"""The database's schema. Entry `n` leads from version `n` to `n + 1`; never edit a released one."""

MIGRATIONS = (
    """
    CREATE TABLE studies (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        uid TEXT NOT NULL UNIQUE,
        patient_id TEXT NOT NULL,
        accession TEXT NOT NULL,
        study_date TEXT NOT NULL,
        indications TEXT NOT NULL,           -- JSON: for each recipe, who confirmed its indication
        state TEXT NOT NULL,
        opened REAL NOT NULL,                -- when the latest batch of images began to arrive
        changed REAL NOT NULL,
        due REAL NOT NULL DEFAULT 0,
        failures INTEGER NOT NULL DEFAULT 0,
        repeated INTEGER NOT NULL DEFAULT 0, -- whether that batch held images that were already here
        by_hand INTEGER NOT NULL DEFAULT 0,  -- whether an operator asked for this analysis
        spooled INTEGER NOT NULL DEFAULT 1,  -- whether any images are here
        purged INTEGER NOT NULL DEFAULT 0,   -- whether retention has ever removed its images
        seconds REAL,                        -- how long the latest analysis took
        reason TEXT,
        scanned REAL,                        -- when the scan was made, while it has measurements that stand
        review REAL,                         -- when to see whether its report still says what is known
        enquiry REAL,                        -- when to ask the FHIR server about its patient
        notice TEXT,                         -- why corrected outlines were not applied
        considered TEXT NOT NULL DEFAULT '[]', -- JSON: the recipes with an examination of their own that were tried
        timings TEXT NOT NULL DEFAULT '{}',  -- JSON: the seconds of each step
        series TEXT NOT NULL DEFAULT '[]'    -- JSON: each series, and why it was passed over
    );
    CREATE INDEX studies_by_state ON studies (state, due);
    CREATE INDEX studies_spooled ON studies (changed) WHERE spooled;
    CREATE INDEX studies_by_accession ON studies (accession COLLATE NOCASE);
    CREATE INDEX studies_unusual ON studies (reason) WHERE state = 'answered' AND reason IS NOT NULL;
    CREATE INDEX studies_by_date ON studies (study_date);
    CREATE INDEX studies_by_patient ON studies (patient_id, scanned);
    CREATE INDEX studies_to_review ON studies (review) WHERE review IS NOT NULL;
    CREATE INDEX studies_to_ask_about ON studies (enquiry) WHERE enquiry IS NOT NULL;
    -- Every ID that a study has come under, so that erasing a patient misses none.
    CREATE TABLE patients (
        patient_id TEXT NOT NULL,
        issuer TEXT NOT NULL COLLATE NOCASE,
        study INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
        PRIMARY KEY (patient_id, issuer, study)
    );
    CREATE INDEX patients_in_any_case ON patients (patient_id COLLATE NOCASE);
    CREATE INDEX patients_by_study ON patients (study);
    CREATE TABLE results (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        study INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
        version INTEGER NOT NULL,
        created REAL NOT NULL,
        seconds REAL NOT NULL,               -- since the first image of the latest batch
        returned REAL NOT NULL DEFAULT 0,    -- when a sender last routed one of its objects back to us
        whole INTEGER NOT NULL DEFAULT 1,    -- whether more than its SR is still kept
        content TEXT NOT NULL,               -- as in result.json
        UNIQUE (study, version)
    );
    CREATE INDEX results_first ON results (created, seconds) WHERE version = 1;
    CREATE INDEX results_whole ON results (created) WHERE whole;
    CREATE TABLE objects (
        uid TEXT PRIMARY KEY,
        result INTEGER NOT NULL REFERENCES results ON DELETE CASCADE,
        kind TEXT NOT NULL,
        file_name TEXT NOT NULL,
        series_uid TEXT NOT NULL
    );
    CREATE INDEX objects_by_result ON objects (result);
    CREATE TABLE deliveries (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        object TEXT NOT NULL REFERENCES objects ON DELETE CASCADE,
        destination TEXT NOT NULL,
        address TEXT NOT NULL,               -- its AE title or URL, to know it again under another name
        state TEXT NOT NULL,
        due REAL,                            -- NULL once nothing is left to do
        delivered REAL,
        failures INTEGER NOT NULL DEFAULT 0,
        repeats INTEGER NOT NULL DEFAULT 0,
        asks INTEGER NOT NULL DEFAULT 0,     -- requests for storage commitment
        transaction_uid TEXT,
        problem TEXT,
        UNIQUE (object, destination)
    );
    CREATE INDEX deliveries_by_time ON deliveries (destination, delivered);
    CREATE INDEX deliveries_open ON deliveries (destination, due) WHERE due IS NOT NULL;
    -- The patient stands as the source named them; matching them to a study is left to the time of use.
    CREATE TABLE observations (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        patient_id TEXT NOT NULL,
        issuer TEXT NOT NULL COLLATE NOCASE,
        born TEXT,
        sex TEXT,
        ref TEXT NOT NULL,                   -- the source's own name for it, by which a correction finds it
        name TEXT NOT NULL,
        lasting INTEGER NOT NULL,            -- whether it is kept for retention.diagnosis_days
        value REAL,                          -- in the fact's first unit; never used if there is a `problem`
        bound TEXT NOT NULL,
        problem TEXT,
        struck INTEGER NOT NULL DEFAULT 0,   -- whether an operator has put it out of use
        time REAL NOT NULL,
        whole_day INTEGER NOT NULL,
        origin TEXT NOT NULL,
        issued REAL NOT NULL,                -- when the source said so
        received REAL NOT NULL,
        UNIQUE (patient_id, issuer, ref)
    );
    CREATE INDEX observations_by_age ON observations (lasting, received);
    CREATE TABLE merges (
        gone TEXT NOT NULL,
        gone_issuer TEXT NOT NULL COLLATE NOCASE,
        kept TEXT NOT NULL,
        kept_issuer TEXT NOT NULL COLLATE NOCASE,
        born TEXT,
        sex TEXT,
        received REAL NOT NULL,
        PRIMARY KEY (gone, gone_issuer, kept, kept_issuer)
    );
    CREATE INDEX merges_by_kept ON merges (kept);
    CREATE INDEX merges_by_age ON merges (received);
    CREATE TABLE accounts (name TEXT PRIMARY KEY, role TEXT NOT NULL, password_hash TEXT NOT NULL);
    -- It names jobs and never patients, so that it can outlive an erasure.
    CREATE TABLE audit (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        time REAL NOT NULL,
        actor TEXT NOT NULL,
        action TEXT NOT NULL,
        job INTEGER,
        detail TEXT NOT NULL
    );
    CREATE INDEX audit_by_job ON audit (job);
    CREATE INDEX audit_by_time ON audit (time);
    CREATE INDEX audit_by_actor ON audit (actor, time);
    CREATE INDEX audit_by_action ON audit (action, time);
    CREATE INDEX audit_by_both ON audit (actor, action, time);
    CREATE INDEX audit_lists ON audit (detail) WHERE action = 'listed';
    CREATE TRIGGER audit_no_update BEFORE UPDATE ON audit BEGIN SELECT raise(ABORT, 'append only'); END;
    CREATE TRIGGER audit_no_delete BEFORE DELETE ON audit BEGIN SELECT raise(ABORT, 'append only'); END;
    """,
)
