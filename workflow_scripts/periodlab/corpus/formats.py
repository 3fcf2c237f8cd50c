"""The kinds of file that can be read. Snakemake imports this, so it needs only the standard library."""

FORMATS = {
    ".txt": "text",
    ".text": "text",
    ".md": "markdown",
    ".markdown": "markdown",
    ".xml": "xml",
    ".tei": "xml",
    ".xhtml": "html",
    ".html": "html",
    ".htm": "html",
    ".epub": "epub",
    ".docx": "docx",
    ".odt": "odt",
    ".rtf": "rtf",
    ".pdf": "pdf",
}
SUFFIXES = frozenset(FORMATS)
# Tables, which hold a story or name a file in each row.
TABLES = frozenset([".csv", ".tsv", ".xlsx", ".xlsm", ".json", ".jsonl", ".ndjson", ".parquet"])
IS_A_TABLE = "data: a table, and not prose; name it by itself to `score`, or give it as a corpus's `table`"
