//! Tells the internet's addresses from those of this machine and its networks.

use std::net::{IpAddr, Ipv4Addr};

pub(crate) fn is_public(address: IpAddr) -> bool {
    let embedded =
        |high: u16, low: u16| Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into();
    match address.to_canonical() {
        IpAddr::V4(address) => {
            // These are "this network", carrier-grade NAT, protocol assignments, multicast and the reserved rest.
            let is_special = matches!(
                address.octets(),
                [0, ..] | [100, 64..128, ..] | [192, 0, 0, _] | [224..=255, ..]
            );
            !(is_special
                || address.is_loopback()
                || address.is_private()
                || address.is_link_local())
        }
        IpAddr::V6(address) => match address.segments() {
            // NAT64 and 6to4 lead to an IPv4 address.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                is_public(embedded(high, low))
            }
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::is_public;

    #[test]
    fn no_spelling_of_a_local_address_is_public() {
        let local = "127.8.0.1 0.0.0.0 10.1.1.1 172.16.0.1 192.168.0.1 169.254.1.1 100.100.1.1 255.255.255.255 \
                     :: ::1 ::ffff:127.0.0.1 fe80::1 fd00::1 64:ff9b::a00:1 2002:7f00:1:: ff02::1";
        for (addresses, expected) in [
            (local, false),
            (
                "203.0.113.1 100.128.0.1 2001:db8::1 64:ff9b::cb00:7101",
                true,
            ),
        ] {
            for address in addresses.split_whitespace() {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }
}
