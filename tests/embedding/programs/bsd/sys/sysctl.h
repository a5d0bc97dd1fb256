int sysctlbyname(const char *, void *, size_t *, const void *, size_t);
