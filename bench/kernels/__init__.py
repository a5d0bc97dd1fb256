"""Times each kernel's assembly against its own C under gcc and clang, and against its floor."""
