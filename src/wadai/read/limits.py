"""Sizes: the limits past which an input is refused, and the pieces in which it is read."""

from wadai.core.errors import WadaiError

POST_BYTES = 2**20
RECORD_BYTES = 64 * 2**20  # a line, a row, or an item of a JSON list
NESTING = 500  # well within Python's limit on recursion
EXPANSION = 200  # times an archive's own size, once past FREE_EXPANSION_BYTES
FREE_EXPANSION_BYTES = 256 * 2**20
SHEET_CELLS = 50_000_000
# Reading stops when both are passed, or when most of an input is damaged.
DAMAGED_RECORDS = 5
DAMAGED_SHARE = 0.1
DAMAGED_IN_BLOCK = 50_000

HEAD_BYTES = 2**18  # what a format and its columns are recognised from
CACHED_BYTES = 2**18  # a pass over a block goes in steps that stay in the processor's cache
HEAD_ROWS = 1_000
BLOCK_BYTES = 16 * 2**20
BLOCK_LINES = 8_000  # JSON lines that are long come in larger blocks, to have about this many
ONE_TASK_BYTES = 4 * 2**20  # a smaller compressed file is unpacked by the worker that reads it
PART_POSTS = 100_000
PART_TEXT_BYTES = 64 * 2**20
ROW_GROUP_POSTS = 20_000


def refusal(name: str, line: int, excess: str) -> WadaiError:
    return WadaiError(f"{name}, line {line:,}, {excess}; remove it, or check the file's format.")
