/* The steps of a linear map. */
static int apply(void)
{
    static const size_t lengths[] = {1, 7, 8, 31, 33, 200, 2049};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        size_t len = lengths[i];
        uint8_t *in = place(S_COLUMNS * len, 1), *out = place(S_ROWS * len, 1);
        rng(&seed, in, S_COLUMNS * len);
        s_apply(out, in, len);
        REQUIRE(HOLDS_SECRET(out, S_ROWS * len));
        record(out, S_ROWS * len);
    }
    return 0;
}

static int (*const steps[])(void) = {apply};
static void place_buffers(void) {}
static void finish(void) {}
