PRAGMA application_id = 1280199508;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE observations (
    url TEXT NOT NULL, context TEXT NOT NULL, checked_at REAL NOT NULL, method TEXT NOT NULL,
    status INTEGER NOT NULL, failure TEXT NOT NULL, detail TEXT NOT NULL, onward TEXT NOT NULL, via TEXT NOT NULL,
    title TEXT NOT NULL, canonical TEXT NOT NULL, cookie_hosts TEXT NOT NULL,
    PRIMARY KEY (url, checked_at, context, method)
) WITHOUT ROWID
;
INSERT INTO "observations" VALUES('https://paper.example/a','',1.7989067061277980805e+09,'GET',200,'','','','','A page','','');
INSERT INTO "observations" VALUES('https://sho.example/a','',1.79890670607940888407e+09,'GET',301,'','','https://paper.example/a','location','','','');
COMMIT;
