PRAGMA application_id = 1280199508;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE observations (
    url TEXT NOT NULL, context TEXT NOT NULL, checked_at REAL NOT NULL, method TEXT NOT NULL,
    status INTEGER NOT NULL, failure TEXT NOT NULL, detail TEXT NOT NULL, onward TEXT NOT NULL, via TEXT NOT NULL,
    title TEXT NOT NULL, canonical TEXT NOT NULL, cookie_hosts TEXT NOT NULL, signs TEXT NOT NULL DEFAULT '', confirmed INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (url, checked_at, context, method)
) WITHOUT ROWID;
INSERT INTO "observations" VALUES('https://gone.example/','',1799070000.25,'GET',0,'dns_error','no such host','','','','','','',1);
INSERT INTO "observations" VALUES('https://paper.example/a','',1799070000.25,'GET',200,'','','','','A page','','','',1);
INSERT INTO "observations" VALUES('https://sho.example/a','',1799070000.25,'GET',301,'','','https://paper.example/a','location','','','','',1);
INSERT INTO "observations" VALUES('https://sold.example/a','',1799070000.25,'GET',200,'','','','','','','','sedo',1);
COMMIT;
