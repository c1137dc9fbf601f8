"""The most that one record may hold. Whatever passes fits a Kafka record at every later step."""

RECORD_BYTES = 2_000_000  # as it arrives, markup included
ID_BYTES = 1000
TITLE_BYTES = 2000
# Plain text is measured as JSON, because it is published so. An article's `related` texts count
# towards its bytes and its sentences.
ARTICLE_BYTES = 500_000
COMMENT_BYTES = 250_000
SENTENCES = 5000
URL_CHARACTERS = 2000  # a longer address is left out of the topics record
KEPT_FIELDS, KEPT_BYTES = 20, 2000  # how many --keep-fields may name, and the size of each
LABEL_CHARACTERS = 200  # of a correction's name for a topic or a point
PAGE_BYTES = 10_000_000  # a saved or fetched web page, with its scripts and styles
WORKBOOK_BYTES = 1_000_000_000  # a whole .xlsx file, unpacked. Its texts are held in memory
# These limit one HTTP request. The first two also bound an answer of /api/changes.
REQUEST_BYTES = 10_000_000
REQUEST_RECORDS = 1000
REQUEST_NESTING = 32
REQUESTS_A_SECOND = 1000  # the default of --write-rate
# Kafka's default limit is 1 MiB, for a record with its key and framing.
STORED_BYTES = 1_000_000
