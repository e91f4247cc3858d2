-- Only a cluster writes these. One process keeps the same in memory.

-- When each thing that nodes keep a copy of last changed.
CREATE TABLE changes (
    subject TEXT   NOT NULL PRIMARY KEY,
    number  BIGINT NOT NULL              -- rises in the order of commits
);
CREATE INDEX changes_in_order ON changes (number);

-- What has lately been counted against a quota for a minute or an hour.
CREATE TABLE rates (
    scope  TEXT   NOT NULL,
    quota  TEXT   NOT NULL,
    began  TEXT   NOT NULL,              -- the start of a sixtieth of that
    amount BIGINT NOT NULL,
    PRIMARY KEY (scope, quota, began)
);
