CREATE TABLE IF NOT EXISTS customers (
    id      INTEGER PRIMARY KEY,
    name    TEXT NOT NULL,
    email   TEXT NOT NULL,
    iban    TEXT NOT NULL,
    version INTEGER NOT NULL DEFAULT 1
) STRICT;

CREATE TABLE IF NOT EXISTS invoices (
    id                INTEGER PRIMARY KEY,
    customer_id       INTEGER NOT NULL REFERENCES customers,
    due_on            TEXT NOT NULL,
    amount_cents      INTEGER NOT NULL CHECK (amount_cents > 0),
    paid_cents        INTEGER NOT NULL DEFAULT 0 CHECK (paid_cents >= 0),
    refunded_cents    INTEGER NOT NULL DEFAULT 0 CHECK (refunded_cents BETWEEN 0 AND paid_cents),
    written_off_cents INTEGER NOT NULL DEFAULT 0 CHECK (written_off_cents >= 0),
    outstanding_cents INTEGER AS (amount_cents - paid_cents - written_off_cents) CHECK (outstanding_cents >= 0),
    status            TEXT AS (CASE WHEN written_off_cents > 0 THEN 'written_off'
                                    WHEN paid_cents = amount_cents THEN 'paid'
                                    ELSE 'pending' END),
    collection_status TEXT NOT NULL DEFAULT 'not_started',
    note              TEXT NOT NULL DEFAULT '',
    version           INTEGER NOT NULL DEFAULT 1
) STRICT;

-- Money received, and money to send back. A refund keeps the account that it was approved for.
CREATE TABLE IF NOT EXISTS transfers (
    reference    TEXT PRIMARY KEY,
    invoice_id   INTEGER NOT NULL REFERENCES invoices,
    amount_cents INTEGER NOT NULL CHECK (amount_cents > 0),
    refund_to    TEXT
) STRICT;

-- Mail to send. The demo has no mailer and no bank, so nothing leaves the machine.
CREATE TABLE IF NOT EXISTS outbox (
    id        INTEGER PRIMARY KEY,
    recipient TEXT NOT NULL,
    subject   TEXT NOT NULL,
    body      TEXT NOT NULL
) STRICT;
