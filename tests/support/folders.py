"""Snapshots of folders, to compare before and after a command."""


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def tree(folder):
    """Has every file's bytes, and None for every folder, so that an empty one shows too."""
    return {str(p.relative_to(folder)): None for p in folder.rglob("*")} | contents(folder)
