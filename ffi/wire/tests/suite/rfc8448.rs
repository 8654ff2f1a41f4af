//! The records after the handshake in RFC 8448, section 3, "Simple 1-RTT Handshake".

use lanepool_wire::tls::{Content, Direction, Handshake, Suite};

use crate::support::peer::{Peer, TLS13};
use crate::support::*;

const CLIENT_SECRET: &str = "9e40646ce79a7f9dc05af8889bce6552875afa0b06df0087f792ebb7c17504a5";
const SERVER_SECRET: &str = "a11af9f05531f856ad47116b45a950328204b4f44bfb6b3a4b4f1f3fcb631643";

const TICKET: &str = "17030300de\
    3a6b8f90414a97d6959c3487680de5134a2b240e6cffac116e95d41d6af8f6b580dcf3d11d63c758\
    db289a015940252f55713e061dc13e078891a38efbcf5753ad8ef170ad3c7353d16d9da773b9ca7f\
    2b9fa1b6c0d4a3d03f75e09c30ba1e62972ac46f75f7b981be63439b2999ce13064615139891d5e4\
    c5b406f16e3fc181a77ca475840025db2f0a77f81b5ab05b94c01346755f69232c86519d86cbeeac\
    87aac347d143f9605d64f650db4d023e70e952ca49fe5137121c74bc2697687e248746d6df353005\
    f3bce18696129c8153556b3b6c6779b37bf15985684f";
const CLIENT_DATA: &str = "1703030043\
    a23f7054b62c94d0affafe8228ba55cbefacea42f914aa66bcab3f2b9819a8a5b46b395bd54a9a20\
    441e2b62974e1f5a6292a2977014bd1e3deae63aeebb21694915e4";
const SERVER_DATA: &str = "1703030043\
    2e937e11ef4ac740e538ad36005fc4a46932fc3225d05f82aa1b36e30efaf97d90e6dffc602dcb50\
    1a59a8fcc49c4bf2e5f0a21c0047c2abf332540dd032e167c2955d";
const CLIENT_ALERT: &str = "1703030013c9872760655666b74d7ff1153efd6db6d0b0e3";
const SERVER_ALERT: &str = "1703030013b58fd67166ebf599d24720cfbe7efa7a8864a9";

fn bytes(digits: &str) -> Vec<u8> {
    hex::decode(digits).unwrap()
}

fn payload() -> Vec<u8> {
    (0..50).collect()
}

#[test]
fn a_wire_reads_and_writes_every_record() {
    for longest_read in [1, 7, usize::MAX] {
        let peer = Peer::with_secrets(TLS13, &bytes(CLIENT_SECRET), &bytes(SERVER_SECRET));
        let input = bytes(&[TICKET, SERVER_DATA, SERVER_ALERT].concat());
        let mut socket = Socket { longest_read, ..Socket::with_input(&input) };
        let mut wire = peer.lent_wire();
        write_all(&mut wire, &mut socket, &payload());
        assert_eq!(read_all(&mut wire, &mut socket), (payload(), Ok(())));
        assert_eq!(hex::encode(socket.output), [CLIENT_DATA, CLIENT_ALERT].concat());
    }
}

#[test]
fn a_take_over_goes_on_after_the_first_record_each_way() {
    let mut handshake = Handshake::default();
    handshake.note_key(format!("CLIENT_TRAFFIC_SECRET_0 00 {CLIENT_SECRET}").as_bytes());
    handshake.note_key(format!("SERVER_TRAFFIC_SECRET_0 00 {SERVER_SECRET}").as_bytes());
    handshake.finish();
    handshake.note_record(Direction::FromServer);
    handshake.note_message(4);
    handshake.note_record(Direction::FromClient);
    let mut records = handshake.take_over(Suite::new(TLS13).unwrap(), &[0; 32]).unwrap();

    let mut record = bytes(SERVER_DATA);
    let (header, body) = record.split_first_chunk_mut().unwrap();
    assert_eq!(records.measure(header), Ok(body.len()));
    assert_eq!(records.open(header, body), Ok(Content::Data(0..50)));
    assert_eq!(body[..50], payload());

    let mut alert = Vec::new();
    records.close(None, &mut alert);
    assert_eq!(hex::encode(alert), CLIENT_ALERT);
}
