//! Prints 4/5 in the field of Curve25519, which is the y of Ed25519's base point.

use p25519::Element;

fn main() {
    let y = Element::from(4) / Element::from(5);
    println!("{}", y.to_bytes().map(|b| format!("{b:02x}")).concat());
}
