"""What the tests of --cache share."""

CACHE = ("--cache", "cache")
LOOKUP = ("-c", "SELECT k, v FROM e LEFT JOIN d USING (k)", "--stream", "e=e.csv")
LOOKUP += ("--table", "d=d.csv")


def write_lookup(tenon):
    tenon.write("d.csv", "k,v\n1,one\n2,two\n")
    tenon.write("e.csv", "k\n1\n2\n")


def entries(tenon):
    """Each entry with its inode, which is another once it has been written again."""
    return {path: path.stat().st_ino for path in (tenon / "cache").glob("*.tenon-table")}


def is_hit(tenon, *job, **options):
    return "; from the cache" in tenon.ok("explain", *job, *CACHE, **options).stdout
