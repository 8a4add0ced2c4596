//! The variables that lead programs to the sandbox's proxy.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::net::SocketAddr;

const TO_PROXY: [&str; 3] = ["ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY"];
const OWN_LOOPBACK: &str = "localhost,127.0.0.1,::1";

/// Whether a variable names the user's own proxy, which the sandbox's proxy uses in a command's place.
pub(crate) fn is_proxy_variable(name: &str) -> bool {
    TO_PROXY
        .iter()
        .chain(&["NO_PROXY"])
        .any(|it| name.eq_ignore_ascii_case(it))
}

/// Leaves alone the proxy variables that `env` has already.
pub(crate) fn add_proxy_variables(env: &mut BTreeMap<OsString, OsString>, proxy: SocketAddr) {
    let url = format!("http://{proxy}");
    for (name, value) in TO_PROXY
        .map(|name| (name, &*url))
        .into_iter()
        .chain([("NO_PROXY", OWN_LOOPBACK)])
    {
        for name in [name.to_owned(), name.to_lowercase()] {
            env.entry(name.into()).or_insert(value.into());
        }
    }
    // Java reads properties instead, and `JAVA_TOOL_OPTIONS` would make every JVM print a line.
    let (host, port) = (proxy.ip(), proxy.port());
    let properties = ["http", "https"]
        .map(|it| format!("-D{it}.proxyHost={host} -D{it}.proxyPort={port}"))
        .join(" ");
    for (name, extra) in [
        ("GRADLE_OPTS", ""),
        (
            "MAVEN_OPTS",
            " -Daether.connector.http.useSystemProperties=true",
        ),
    ] {
        let options = env.entry(name.into()).or_default();
        options.push(format!(
            "{}{properties}{extra}",
            if options.is_empty() { "" } else { " " }
        ));
    }
}
