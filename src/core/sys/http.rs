//! HTTP with the system's certificates, a deadline and a size limit.

use std::{
    fmt::Display,
    io::{Read, Write},
    net::IpAddr,
    sync::Arc,
    time::Duration,
};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};
use ureq::{
    Agent, Body, Proxy,
    http::{Response, Uri},
    tls::{RootCerts, TlsConfig},
};

use super::{
    error::{Error, Result},
    monitor::Monitor,
    secret, text,
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(30 * 60);
const DOWNLOAD_BUFFER_BYTES: usize = 64 << 10;

/// What a server answered, whether it is a success or not.
pub struct Reply {
    pub status: u16,
    /// How long the server asks us to wait before the next try.
    pub retry_after: Option<Duration>,
    pub location: Option<String>,
    pub body: Vec<u8>,
}

/// Whether an address names this machine.
pub fn is_loopback(url: &str) -> bool {
    let Ok(uri) = url.parse::<Uri>() else {
        return false;
    };
    let host = uri.host().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.is_loopback())
}

/// A file's path as a part of an address.
pub fn encode_path(path: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'.')
        .remove(b'-')
        .remove(b'_');
    percent_encoding::utf8_percent_encode(path, ESCAPED).to_string()
}

fn client(url: &str, timeout: Duration) -> Agent {
    #[allow(
        deprecated,
        reason = "ring builds with a C compiler alone, in a fraction of the time that the default provider takes"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider)
        .build();

    // A prompt for a model on this machine must not leave it by way of a proxy.
    let proxy = if is_loopback(url) {
        None
    } else {
        Proxy::try_from_env()
    };

    let config = Agent::config_builder()
        .tls_config(tls)
        .proxy(proxy)
        .https_only(url.starts_with("https:"))
        .http_status_as_error(false)
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_global(Some(timeout))
        .user_agent(concat!("skilldeck/", env!("CARGO_PKG_VERSION")));
    config.build().into()
}

fn no_answer(url: &str, reason: impl Display) -> Error {
    let message = format!("no answer from {url}: {reason}");
    Error::failed(secret::redact(&message))
        .hint("Check the address and the network, then try again.")
}

/// Sends JSON. A redirect is not followed, since the key must not go where the user did not send it.
pub fn post_json(
    url: &str,
    bearer: Option<&str>,
    body: Vec<u8>,
    timeout: Duration,
    monitor: &Monitor,
) -> Result<Reply> {
    let mut request = client(url, timeout)
        .post(url)
        .config()
        .max_redirects(0)
        .build()
        .content_type("application/json");
    if let Some(key) = bearer {
        request = request.header("Authorization", format!("Bearer {key}"));
    }

    let url = url.to_owned();
    monitor.abandonable(move || {
        request
            .send(&body[..])
            .and_then(read_reply)
            .map_err(|cause| post_failed(&url, timeout, cause))
    })
}

fn read_reply(mut response: Response<Body>) -> Result<Reply, ureq::Error> {
    let retry_after = header(&response, "retry-after").and_then(parse_retry_after);
    let location = header(&response, "location").map(str::to_owned);
    Ok(Reply {
        status: response.status().as_u16(),
        retry_after,
        location,
        body: response.body_mut().read_to_vec()?,
    })
}

fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// The wait that a `Retry-After` header asks for. Its value is a number of seconds or a date.
fn parse_retry_after(value: &str) -> Option<Duration> {
    let seconds = match value.trim().parse::<f64>() {
        Ok(seconds) => seconds,
        Err(_) => {
            let then = jiff::fmt::rfc2822::parse(value).ok()?.timestamp();
            then.duration_since(jiff::Timestamp::now()).as_secs_f64()
        }
    };
    Duration::try_from_secs_f64(seconds.max(0.0)).ok()
}

fn post_failed(url: &str, timeout: Duration, cause: ureq::Error) -> Error {
    let reason = match &cause {
        ureq::Error::Timeout(_) => format!("timed out after {}s", timeout.as_secs()),
        other => other.to_string(),
    };
    no_answer(url, reason)
}

/// Streams a download of at most `limit` bytes into `sink`, and gives the sink back.
pub fn download<W: Write + Send + 'static>(
    url: &str,
    limit: u64,
    mut sink: W,
    monitor: &Monitor,
) -> Result<W> {
    let url = url.to_owned();
    let same_monitor = monitor.clone();
    monitor.abandonable(move || {
        let body = start_download(&url)?;
        copy_download(&url, body, limit, &mut sink, &same_monitor)?;
        Ok(sink)
    })
}

/// Asks for a file, and gives the body of the answer unread.
fn start_download(url: &str) -> Result<Body> {
    let response = client(url, DOWNLOAD_TIMEOUT)
        .get(url)
        .call()
        .map_err(|cause| no_answer(url, &cause))?;
    if !response.status().is_success() {
        let message = format!("{url} answered {}", response.status());
        return Err(Error::failed(secret::redact(&message)).hint("Check the address."));
    }
    Ok(response.into_body())
}

/// Copies a body into `sink`, and reports the progress.
/// It stops once the body is announced or seen to be over the limit.
fn copy_download(
    url: &str,
    body: Body,
    limit: u64,
    sink: &mut impl Write,
    monitor: &Monitor,
) -> Result<()> {
    let announced = body.content_length();
    if announced.is_some_and(|length| length > limit) {
        return Err(over_limit(limit));
    }

    let label = format!("Downloading {}", file_name_in(url));
    let mut reader = body.into_reader();
    let mut buffer = vec![0; DOWNLOAD_BUFFER_BYTES];
    let mut received = 0;
    while received <= limit {
        monitor.check()?;
        let length = reader
            .read(&mut buffer)
            .map_err(|cause| no_answer(url, &cause))?;
        if length == 0 {
            return Ok(());
        }

        sink.write_all(&buffer[..length])
            .map_err(|cause| Error::failed(format!("cannot store the download: {cause}")))?;
        received += length as u64;
        monitor.advance(&label, received, announced.unwrap_or(received));
    }
    Err(over_limit(limit))
}

/// The last part of an address's path, without the query.
fn file_name_in(url: &str) -> &str {
    let without_query = url.split('?').next().unwrap_or_default();
    without_query.rsplit('/').next().unwrap_or_default()
}

fn over_limit(limit: u64) -> Error {
    let limit = text::size(limit);
    Error::refused(format!("the download is over the limit of {limit}"))
}
