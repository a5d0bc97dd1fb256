#include "sponge.h"

void sponge_start(sponge *s, void (*permute)(void *state), size_t rate, size_t ways)
{
    memset(s->state, 0, 200 * ways);
    s->permute = permute;
    s->rate = rate;
    s->ways = ways;
    s->at = 0;
}

/* Byte `at` of the first state. The same byte of the next state lies 8 further on. */
static uint8_t *state_byte(sponge *s, size_t at)
{
    return s->state + (at & ~(size_t)7) * s->ways + (at & 7);
}

/* How many of len bytes come next in one piece: whole lanes where it can, else one byte. */
static size_t next_piece(sponge *s, size_t len)
{
    if (s->at == s->rate) {
        s->permute(s->state);
        s->at = 0;
    }
    if (s->at % 8 || len < 8)
        return 1;
    return len < s->rate - s->at ? len & ~(size_t)7 : s->rate - s->at;
}

void sponge_absorb(sponge *s, const uint8_t *in, size_t len, size_t stride)
{
    const size_t ways = s->ways;
    for (size_t piece; len; in += piece, len -= piece, s->at += piece) {
        piece = next_piece(s, len);
        for (size_t way = 0; way < ways; way++) {
            uint8_t *lanes = state_byte(s, s->at) + 8 * way;
            const uint8_t *from = in + way * stride;
            if (piece == 1)
                *lanes ^= *from;
            for (size_t i = 0; i + 8 <= piece; i += 8) {
                uint64_t lane, word;
                memcpy(&lane, lanes + i * ways, 8);
                memcpy(&word, from + i, 8);
                lane ^= word;
                memcpy(lanes + i * ways, &lane, 8);
            }
        }
    }
}

void sponge_pad(sponge *s, uint8_t suffix)
{
    sponge_absorb(s, &suffix, 1, 0);
    for (size_t way = 0; way < s->ways; way++)
        state_byte(s, s->rate - 1)[8 * way] ^= 0x80;
    s->at = s->rate;
}

void sponge_squeeze(sponge *s, uint8_t *out, size_t len, size_t stride)
{
    const size_t ways = s->ways;
    for (size_t piece; len; out += piece, len -= piece, s->at += piece) {
        piece = next_piece(s, len);
        for (size_t way = 0; way < ways; way++) {
            const uint8_t *lanes = state_byte(s, s->at) + 8 * way;
            uint8_t *to = out + way * stride;
            if (piece == 1)
                *to = *lanes;
            for (size_t i = 0; i + 8 <= piece; i += 8)
                memcpy(to + i, lanes + i * ways, 8);
        }
    }
}
