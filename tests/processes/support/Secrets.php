<?php

declare(strict_types=1);

namespace Lanepool\Tests;

/** What would decrypt a TlsProxy's only connection. No worker is ever told these. */
final class Secrets
{
    /** @var array<string, string> By name. */
    private array $values = [];
    /** @var list<string> The names of those that the connection's holder cannot do without. */
    public readonly array $current;

    public function __construct(TlsProxy $proxy)
    {
        Check::same([$proxy->cipher], $proxy->events('cipher'), 'the handshakes');
        $logged = [];
        foreach ($proxy->events('key') as $line) {
            [$label, $clientRandom, $secret] = explode(' ', $line);
            $logged[$label] = hex2bin($secret);
        }
        $hash = str_ends_with($proxy->cipher, 'SHA384') ? 'sha384' : 'sha256';
        $keyLength = str_contains($proxy->cipher, '128') ? 16 : 32;
        if (isset($logged['CLIENT_RANDOM'])) {
            $randoms = hex2bin($proxy->events('random')[0] . $clientRandom);
            $this->current = $this->deriveTls12($hash, $keyLength, $logged['CLIENT_RANDOM'], $randoms);
            return;
        }
        $current = [];
        foreach (['CLIENT' => 'received', 'SERVER' => 'sent'] as $side => $event) {
            $updates = count(array_diff($proxy->events($event), ['ticket']));
            $current[] = $this->deriveTls13($hash, $keyLength, $side, $logged["{$side}_TRAFFIC_SECRET_0"], $updates);
        }
        $this->current = $current;
    }

    /** @return list<string> The names of those that are in the bytes, raw or in hexadecimal. */
    public function foundIn(string $bytes): array
    {
        $isFound = fn (string $it): bool => str_contains($bytes, $it) || stripos($bytes, bin2hex($it)) !== false;
        return array_keys(array_filter($this->values, $isFound));
    }

    /**
     * RFC 5246, 5 and 6.3.
     *
     * @return list<string>
     */
    private function deriveTls12(string $hash, int $keyLength, string $master, string $randoms): array
    {
        for ($block = '', $chain = $seed = "key expansion$randoms"; strlen($block) < 2 * $keyLength;) {
            $chain = hash_hmac($hash, $chain, $master, true);
            $block .= hash_hmac($hash, $chain . $seed, $master, true);
        }
        [$client, $server] = str_split($block, $keyLength);
        $this->values = ['master secret' => $master, 'CLIENT key' => $client, 'SERVER key' => $server];
        return ['CLIENT key', 'SERVER key'];
    }

    /** RFC 8446, 7.1 to 7.3. Returns the name of the last secret. */
    private function deriveTls13(string $hash, int $keyLength, string $side, string $secret, int $updates): string
    {
        $expand = function (string $secret, string $label, int $length) use ($hash): string {
            $info = pack('nC', $length, strlen("tls13 $label")) . "tls13 $label\0";
            return substr(hash_hmac($hash, "$info\1", $secret, true), 0, $length);
        };
        for ($generation = 0; $generation <= $updates; $generation++) {
            $this->values["$side secret $generation"] = $secret;
            $this->values["$side key $generation"] = $expand($secret, 'key', $keyLength);
            $secret = $expand($secret, 'traffic upd', strlen($secret));
        }
        return "$side secret $updates";
    }
}
