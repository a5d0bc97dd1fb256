#include "sponge_pair.h"

void sponge_defer(sponge_pair *p, void (*permute_both)(void *, void *), const uint8_t *in,
                  uint8_t *out, size_t len)
{
    p->permute_both = permute_both;
    p->in = in;
    p->out = out;
    p->left = len;
}

static void advance_job(sponge_pair *p, size_t len)
{
    p->left -= len;
    if (p->in) {
        sponge_absorb(&p->back, p->in, len, 0);
        p->in += len;
    } else {
        sponge_squeeze(&p->back, p->out, len, 0);
        p->out += len;
    }
}

static void permute_front(void *state)
{
    sponge_pair *p = state;
    size_t room = p->back.rate - p->back.at;
    advance_job(p, room < p->left ? room : p->left);
    if (p->left) {
        p->permute_both(state, p->back.state);
        p->back.at = 0;
    } else {
        p->back.permute(state);
    }
}

void sponge_start_front(sponge_pair *p, size_t rate)
{
    sponge_start(&p->front, permute_front, rate, 1);
}

void sponge_catch_up(sponge_pair *p)
{
    advance_job(p, p->left);
}
