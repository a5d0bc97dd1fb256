// Splits a secret of 16 bytes into five shares, of which any three give it back.
#include <array>
#include <iostream>
#include <random>
#include <string>
#include <vector>

#include "gf2_128.h"

using Bytes = std::array<uint8_t, GF2_128_ENCODED_BYTES>;

class Element {
public:
    // Every 16 bytes encode an element of this field, so from_bytes cannot fail.
    explicit Element(const Bytes &bytes) { gf2_128_from_bytes(&value, bytes.data()); }

    Bytes bytes() const
    {
        Bytes out;
        gf2_128_to_bytes(out.data(), &value);
        return out;
    }

    friend Element operator+(Element a, const Element &b)
    {
        gf2_128_add(&a.value, &a.value, &b.value);
        return a;
    }

    friend Element operator*(Element a, const Element &b)
    {
        gf2_128_mul(&a.value, &a.value, &b.value);
        return a;
    }

    friend Element operator/(const Element &a, Element b)
    {
        gf2_128_inv(&b.value, &b.value);
        return a * b;
    }

private:
    gf2_128_elem value;
};

struct Share {
    Element x, y;
};

static Element random_element()
{
    std::random_device source;
    Bytes bytes;
    for (auto &byte : bytes)
        byte = static_cast<uint8_t>(source());
    return Element(bytes);
}

// Lagrange interpolation at 0. In characteristic 2, subtraction is addition.
static Element combine(const std::vector<Share> &shares)
{
    Element secret(Bytes{});
    for (const Share &share : shares) {
        Element term = share.y;
        for (const Share &other : shares)
            if (&other != &share)
                term = term * other.x / (other.x + share.x);
        secret = secret + term;
    }
    return secret;
}

int main()
{
    const Element secret(Bytes{"attack at dawn."}), a = random_element(), b = random_element();
    std::vector<Share> shares;
    for (uint8_t i = 1; i <= 5; i++) {
        Element x(Bytes{i});
        shares.push_back({x, (a * x + b) * x + secret});
    }

    Bytes found = combine({shares[0], shares[2], shares[4]}).bytes();
    std::cout << std::string(found.begin(), found.end() - 1) << '\n';
}
