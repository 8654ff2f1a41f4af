<?php

declare(strict_types=1);

namespace Lanepool\Tests;

/** A self-signed certificate and its key, as files that the workers may read. */
final class Certificate
{
    public readonly string $path;
    public readonly string $keyPath;

    public function __construct(Sandbox $box, string $name)
    {
        file_put_contents($config = tempnam($box->home, ''), "[req]\ndistinguished_name = name\n[name]\n");
        $options = ['config' => $config, 'private_key_bits' => 2048, 'digest_alg' => 'sha256'];
        $key = openssl_pkey_new($options + ['private_key_type' => OPENSSL_KEYTYPE_EC, 'curve_name' => 'prime256v1']);
        $request = openssl_csr_new(['commonName' => $name], $key, $options);
        [$this->path, $this->keyPath] = [tempnam($box->home, ''), tempnam($box->home, '')];
        openssl_x509_export_to_file(openssl_csr_sign($request, null, $key, 1, $options), $this->path);
        openssl_pkey_export_to_file($key, $this->keyPath, null, $options);
        chown($this->path, $box->user);
        chown($this->keyPath, $box->user);
    }

    /** Makes an account need a client certificate with its name, and the server trust these. */
    public static function demand(Database $db, string $user, self ...$trusted): void
    {
        $texts = array_map(fn (self $it): string => file_get_contents($it->path), $trusted);
        file_put_contents($file = getenv('SSL_CERT_FILE'), $texts);
        $db->requireCertificate($user, $file);
    }
}
