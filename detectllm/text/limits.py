"""What a document or an archive may cost. Each limit is well above real use."""

MB = 1024 * 1024

MAX_FILE_BYTES = 100 * MB
MAX_ARCHIVE_BYTES = 500 * MB  # a class's ZIP, and so the largest request
MAX_UNPACKED_BYTES = 2048 * MB  # all that comes out of one ZIP, nested ones included
MAX_MEMBERS = 5_000  # files in one ZIP, nested ones included
MAX_ARCHIVE_DEPTH = 3  # a course's ZIP, of classes' ZIPs, of students' ZIPs

MAX_XML_BYTES = 100 * MB  # one unpacked part of a DOCX or ODT file
MAX_MARKUP_DEPTH = 200  # elements, or RTF groups, inside one another
MAX_PAGES = 2_000
MAX_WORDS = 250_000
MAX_CHARACTERS = 2_500_000

PARSER_SECONDS = 60  # of CPU time, so that a busy machine refuses nothing an idle one reads
PARSER_MEMORY_BYTES = 2048 * MB
