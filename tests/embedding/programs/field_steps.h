/* The steps of a field, with whatever its spec adds. Every element is secret. */
enum { ENCODED = S_ENCODED_BYTES };
/* Enough elements for each loop of the functions on arrays, and for each length of inv_many's rows. */
enum { COUNT = sizeof(s_elem) > 128 ? 11 : 1984 / sizeof(s_elem) + 27 };

static s_elem *a, *b, *r;
static uint8_t *encoding;

static s_elem *elements(size_t count)
{
    return place(count * sizeof(s_elem), _Alignof(s_elem));
}

static void place_buffers(void)
{
    a = elements(1), b = elements(1), r = elements(1), encoding = place(ENCODED, 1);
}

static uint64_t secret_word(void)
{
    uint8_t bytes[8];
    uint64_t word = 0;
    rng(&seed, bytes, 8);
    for (int i = 0; i < 8; i++)
        word = word << 8 | bytes[i];
    return word;
}

/* Bytes of 0 and 1 are an encoding in each field that the tests use, and a cube spreads them. */
static s_elem *drawn(s_elem *e, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        s_elem other;
        rng(&seed, encoding, ENCODED);
        for (size_t j = 0; j < ENCODED; j++)
            encoding[j] &= 1;
        SECRET(encoding, ENCODED);
        REQUIRE(recorded(s_from_bytes(&e[i], encoding)) == 0);
        s_sqr(&other, &e[i]);
        s_mul(&e[i], &e[i], &other);
        s_from_uint(&other, secret_word());
        s_add(&e[i], &e[i], &other);
    }
    SECRET(e, count * sizeof *e);
    return e;
}

static void note(const s_elem *e, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        s_to_bytes(encoding, &e[i]);
        REQUIRE(HOLDS_SECRET(encoding, ENCODED));
        record(encoding, ENCODED);
    }
}

static void helpers(void)
{
    enum { LONG = 77 };
    s_wide *wide = place(sizeof *wide, _Alignof(s_wide));
    uint8_t *bytes = place(LONG, 1);
    drawn(a, 1), drawn(b, 1), rng(&seed, bytes, LONG);
    recorded(s_is_zero(a)), recorded(s_is_square(a)), recorded(s_sgn0(a));
    s_mul_uint(r, a, (uint32_t)secret_word()), note(r, 1);
    s_mul_wide(wide, a, b), s_add_wide(wide, wide, wide), s_reduce(r, wide), note(r, 1);
    s_to_bytes_be(encoding, a), recorded(s_from_bytes_be(r, encoding)), note(r, 1);
    s_from_bytes_mod(r, bytes, LONG), note(r, 1);
    s_from_bytes_mod_be(r, bytes, LONG), note(r, 1);
}

static int arithmetic(void)
{
    s_wide *wide = place(sizeof *wide, _Alignof(s_wide));
    uint8_t *exponent = place(3, 1);
    helpers();
    drawn(a, 1), drawn(b, 1), rng(&seed, exponent, 3);
    s_sub(r, a, b), note(r, 1);
    s_neg(r, a), note(r, 1);
    s_inv(r, a), note(r, 1);
    s_pow(r, a, exponent, 3), note(r, 1);
    s_mul_wide(wide, a, b), s_reduce(r, wide), note(r, 1);
    s_select(r, a, b, (unsigned)secret_word()), note(r, 1);
    s_cswap(a, b, (unsigned)secret_word()), note(a, 1);
    for (unsigned k = 0; k <= S_GAMMA_MAX + 1; k++)
        s_gamma(r, a, k), note(r, 1);
    recorded(s_equal(a, b));
    recorded(s_sqrt(r, a));
    s_sqr(a, a);
    int status = recorded(s_sqrt(r, a));
    note(r, 1);
    return status;
}

static int arrays(void)
{
    s_elem *x = drawn(elements(COUNT), COUNT), *y = drawn(elements(COUNT), COUNT);
    s_dot(r, x, y, COUNT), note(r, 1);
    s_mul_many(x, x, y, COUNT);
    s_add_many(x, x, y, COUNT);
    s_scale_add(x, r, y, COUNT);
    s_sub_many(x, y, x, COUNT);
    s_inv_many(x, x, COUNT);
    uint8_t *bytes = place(COUNT * ENCODED, 1);
    s_to_bytes_many(bytes, x, COUNT);
    REQUIRE(recorded(s_from_bytes_many(y, bytes, COUNT)) == 0);
    note(y, COUNT);
    /* Nor may it show which elements are zero, or which encodings are refused. */
    rng(&seed, bytes, COUNT * ENCODED);
    recorded(s_from_bytes_many(x, bytes, COUNT));
    s_inv_many(y, x, COUNT), note(y, COUNT);
    return 0;
}

#ifdef S_ROOTS_DEGREE
/* Products of up to five linear factors, and then any polynomial of the full degree. */
static int roots(void)
{
    enum { DEGREE = S_ROOTS_DEGREE };
    s_elem *f = elements(DEGREE + 1), *found = elements(DEGREE);
    for (int i = 0; i <= DEGREE; i++)
        s_from_uint(&f[i], i == 0);
    for (int factors = 0;; factors++) {
        int last = factors > 5 || factors > DEGREE;
        if (last)
            drawn(f, DEGREE + 1);
        SECRET(f, (DEGREE + 1) * sizeof *f);
        int count = s_roots(found, f);
        if (count < 0)
            return count;
        REQUIRE(last || (count <= factors && (count > 0 || factors == 0)));
        note(found, (size_t)recorded(count));
        if (last)
            return 0;
        /* Degree 2 runs all its kernels, and with long elements more would not fit a trace. */
        if (factors <= 2 || S_ENCODED_BYTES <= 8) {
            /* It declassifies nothing, so its result is secret until `recorded` has it. */
            int same = recorded(s_roots_of_degree(found, f, (size_t)factors));
            if (same < 0)
                return same;
            REQUIRE(same == count);
            note(found, (size_t)count);
        }
        drawn(a, 1);
        for (int i = DEGREE; i >= 0; i--) {
            s_mul(&f[i], &f[i], a);
            if (i > 0)
                s_add(&f[i], &f[i], &f[i - 1]);
        }
    }
}

/* Any sequence, which may be refused, and then one that a recurrence of length 1 makes. */
static int recurrences(void)
{
    enum { DEGREE = S_ROOTS_DEGREE };
    s_elem *sequence = drawn(elements(2 * DEGREE), 2 * DEGREE), *found = elements(DEGREE + 1);
    for (int geometric = 0; geometric < 2; geometric++) {
        for (int i = 1; geometric && i < 2 * DEGREE; i++)
            s_mul(&sequence[i], &sequence[i - 1], &sequence[0]);
        int length = s_berlekamp_massey(found, sequence, DEGREE);
        if (length == S_ERROR_MEMORY)
            return length;
        REQUIRE(!geometric || length == 0 || length == 1);
        recorded(length), note(found, DEGREE + 1);
    }
    return 0;
}
#endif

#ifdef S_NTT_LOG_SIZE
/* One size that fills no register, and one of several leaves. The greatest may need gigabytes. */
static int ntts(void)
{
    enum { LONG_SIZE = S_NTT_LOG_SIZE < 13 ? S_NTT_LOG_SIZE : 13 };
    for (unsigned log_size = 2; log_size <= LONG_SIZE; log_size += LONG_SIZE - 2) {
        size_t count = (size_t)1 << log_size;
        s_elem *f = drawn(elements(count), 3);
        PAUSE_TRACE();
        for (size_t i = 3; i < count; i++)
            f[i] = f[i - 3];
        RESUME_TRACE();
        REQUIRE(s_ntt(f, log_size) == 0);
        note(f + count - 4, 4), drawn(f + 1, 1);
        REQUIRE(s_inverse_ntt(f, log_size) == 0);
        note(f + count - 4, 4);
    }
    return 0;
}
#endif

#ifdef S_MAX_ORDER
static uint8_t *secret_bytes(size_t size)
{
    uint8_t *bytes = place(size, 1);
    rng(&seed, bytes, size);
    return bytes;
}

/* Blocks that are copied, and blocks whose last group overlaps. The matrix is upper triangular but
 * for the order of its rows, so that it has an inverse whatever the secrets are. */
static int erasure_codes(void)
{
    enum { ORDER = 5 };
    s_elem *matrix = elements(ORDER * ORDER);
    REQUIRE(!recorded(s_from_bytes_many(matrix, secret_bytes(ORDER * ORDER * ENCODED), ORDER * ORDER)));
    for (size_t i = 0; i < ORDER; i++)
        for (size_t j = 0; j < ORDER - i; j++)
            s_from_uint(&matrix[i * ORDER + j], j == ORDER - 1 - i);
    SECRET(matrix, ORDER * ORDER * sizeof *matrix);
    int status = s_invert_matrix(matrix, matrix, ORDER);
    for (size_t len = 6; len <= 300 && status == 0; len += 294) {
        const uint8_t *in[ORDER];
        uint8_t *out[ORDER];
        for (size_t i = 0; i < ORDER; i++)
            in[i] = secret_bytes(len), out[i] = place(len, 1);
        status = s_combine(out, ORDER, matrix, in, ORDER, len);
        for (size_t i = 0; i < ORDER && status == 0; i++) {
            REQUIRE(HOLDS_SECRET(out[i], len));
            record(out[i], len);
        }
    }
    return status;
}
#endif

#ifdef S_FFT_POINTS
static int transforms(void)
{
    s_elem *f = drawn(elements(S_FFT_COEFFICIENTS), S_FFT_COEFFICIENTS);
    s_elem *values = elements(S_FFT_POINTS);
    int status = s_evaluate_all(values, f);
    if (status)
        return status;
    note(values, S_FFT_POINTS);
    status = s_power_sums(f, drawn(values, S_FFT_POINTS));
    if (status == 0)
        note(f, S_FFT_COEFFICIENTS);
    return status;
}
#endif

#if defined(S_MATRIX_ROWS) && defined(S_ERROR_SINGULAR)
static uint8_t *digits(size_t count)
{
    uint8_t *bytes = place(count * ENCODED, 1);
    for (size_t i = 0; i < count; i++)
        s_to_bytes(bytes + i * ENCODED, drawn(a, 1));
    SECRET(bytes, count * ENCODED);
    return bytes;
}

static int matrices(void)
{
    enum { ORDER = S_MATRIX_ROWS, WORDS = 37 };
    uint8_t *matrix = digits(ORDER * ORDER), *x = digits(ORDER), *y = digits(ORDER);
    uint8_t *words = place(8 * WORDS, 1), *spread = place(WORDS * S_WORD_DIGITS * ENCODED, 1);
    rng(&seed, words, 8 * WORDS);
    s_to_digits(spread, words, WORDS);
    REQUIRE(recorded(s_from_digits(words, spread, WORDS)) == 0);
    record(spread, WORDS * S_WORD_DIGITS * ENCODED), record(words, 8 * WORDS);
    int status = s_solve(x, matrix, y);
    status = status ? status : s_matrix_vector(y, matrix, y);
    REQUIRE(HOLDS_SECRET(x, ORDER * ENCODED) && HOLDS_SECRET(y, ORDER * ENCODED));
    record(x, ORDER * ENCODED), record(y, ORDER * ENCODED);
    return status;
}
#endif

static int (*const steps[])(void) = {
    arithmetic, arrays,
#ifdef S_ROOTS_DEGREE
    roots, recurrences,
#endif
#ifdef S_NTT_LOG_SIZE
    ntts,
#endif
#ifdef S_MAX_ORDER
    erasure_codes,
#endif
#ifdef S_FFT_POINTS
    transforms,
#endif
#if defined(S_MATRIX_ROWS) && defined(S_ERROR_SINGULAR)
    matrices,
#endif
};

static void finish(void) {}
