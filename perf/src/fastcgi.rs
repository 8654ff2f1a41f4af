//! Enough of a FastCGI client for one GET on each connection, as a web server makes by default.

use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

const BEGIN: u8 = 1;
const END: u8 = 3;
const PARAMS: u8 = 4;
const STDIN: u8 = 5;
const STDOUT: u8 = 6;
const STDERR: u8 = 7;
const AS_RESPONDER: [u8; 8] = [0, 1, 0, 0, 0, 0, 0, 0];
const TIMEOUT: Duration = Duration::from_secs(10);

fn encode(variables: &[(&str, &str)]) -> Vec<u8> {
    let mut pairs = Vec::with_capacity(256);
    for (name, value) in variables {
        for text in [name, value] {
            pairs.extend((text.len() as u32 | 1 << 31).to_be_bytes());
        }
        pairs.extend(name.bytes().chain(value.bytes()));
    }
    let mut request = Vec::with_capacity(pairs.len() + 40);
    for (kind, body) in [(BEGIN, &AS_RESPONDER[..]), (PARAMS, &pairs), (PARAMS, &[]), (STDIN, &[])]
    {
        let [high, low] = u16::try_from(body.len()).expect("one record").to_be_bytes();
        request.extend([1, kind, 0, 1, high, low, 0, 0].iter().chain(body));
    }
    request
}

/// The response's body. Anything on the script's error stream is a failure.
fn decode(mut input: impl Read) -> Result<String> {
    let (mut output, mut errors) = (String::new(), String::new());
    loop {
        let mut head = [0; 8];
        input.read_exact(&mut head).context("no whole response")?;
        let length = usize::from(u16::from_be_bytes([head[4], head[5]]));
        let mut body = vec![0; length + usize::from(head[6])];
        input.read_exact(&mut body).context("no whole record")?;
        match head[1] {
            STDOUT => output += &String::from_utf8_lossy(&body[..length]),
            STDERR => errors += &String::from_utf8_lossy(&body[..length]),
            END => break,
            _ => {}
        }
    }
    ensure!(errors.is_empty(), "{errors}");
    Ok(output.split_once("\r\n\r\n").context("no headers")?.1.into())
}

pub fn get(socket: &str, variables: &[(&str, &str)]) -> Result<String> {
    let mut stream = UnixStream::connect(socket)?;
    stream.set_read_timeout(Some(TIMEOUT))?;
    stream.write_all(&encode(variables))?;
    // Or the worker would wait for this thread to close, before it takes its next request.
    stream.shutdown(Shutdown::Write)?;
    decode(std::io::BufReader::new(stream))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(kind: u8, body: &str) -> Vec<u8> {
        [&[1, kind, 0, 1, 0, body.len() as u8, 2, 0], body.as_bytes(), &[0; 2]].concat()
    }

    #[test]
    fn only_a_whole_and_silent_response_succeeds() {
        let (output, end) = (record(STDOUT, "A: b\r\n\r\nbody"), record(END, ""));
        assert_eq!(decode(&[&output[..], &end].concat()[..]).unwrap(), "body");
        assert!(decode(&output[..]).is_err());
        assert!(decode(&[record(STDERR, "warning"), output, end].concat()[..]).is_err());
    }
}
