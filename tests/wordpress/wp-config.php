<?php

// The site's settings. Nothing in them concerns Lanepool. Blog puts the account in the environment.

// phpcs:disable PSR1.Files.SideEffects -- WordPress wants its constants and its start in this file.

declare(strict_types=1);

define('DB_HOST', getenv('DB_HOST'));
define('DB_NAME', getenv('DB_NAME'));
define('DB_USER', getenv('DB_USER'));
define('DB_PASSWORD', getenv('DB_PASSWORD'));
define('DB_CHARSET', 'utf8mb4');
$table_prefix = DB_USER . '_';
// Debian's installer reads these.
$upload_path = $upload_url_path = '';

// The site sends no request, not even to itself, and no mail.
define('WP_HTTP_BLOCK_EXTERNAL', true);
define('DISABLE_WP_CRON', true);
define('AUTOMATIC_UPDATER_DISABLED', true);
require_once ABSPATH . 'wp-includes/plugin.php';
add_filter('pre_http_request', fn (): WP_Error => new WP_Error('http_request_not_executed', 'Blocked.'));
add_filter('pre_wp_mail', fn (): bool => false);

require_once ABSPATH . 'wp-settings.php';
