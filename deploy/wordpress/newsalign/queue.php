<?php
// Changes wait in the database, and WordPress's cron sends them, so nobody waits for the server.
// Each is a row of its own in the table of options, so that two requests cannot lose each other's.

namespace Newsalign;

defined('ABSPATH') || exit;

const PREFIX = 'newsalign_queued_';
const TIMEOUT_SECONDS = 15;
// Each kind of change has its route, and the most records in one request. Posts can be long.
const KINDS = ['deletion' => ['articles', 50], 'article' => ['articles', 1], 'comment' => ['comments', 50]];

// The row is written at the end of the request, when WordPress has finished the change.
function note_change(string $kind, $id): void
{
    static $noted = [];
    if (!setting('server')) {
        return;
    }
    if (!$noted) {
        add_action('shutdown', function () use (&$noted) {
            enqueue($noted);
        });
    }
    $noted[get_current_blog_id()][PREFIX . "{$kind}_$id"] = (int) $id;
}

function enqueue(array $noted): void
{
    global $wpdb;
    foreach ($noted as $site => $rows) {
        is_multisite() && switch_to_blog($site);
        foreach ($rows as $name => $id) {
            // This gives the row a new `option_id`, so a send that is under way will not remove it.
            $wpdb->replace($wpdb->options, ['option_name' => $name, 'option_value' => $id, 'autoload' => 'no']);
        }
        wp_schedule_single_event(time(), 'newsalign_send_queue');
        // The alternative cron works by a redirect, for which it is too late.
        (defined('ALTERNATE_WP_CRON') && ALTERNATE_WP_CRON) || spawn_cron();
        is_multisite() && restore_current_blog();
    }
}

function queued(string $kind, int $most): array
{
    global $wpdb;
    $query = "SELECT option_id, option_value FROM $wpdb->options WHERE option_name LIKE %s ORDER BY option_id LIMIT %d";
    $rows = $wpdb->get_results($wpdb->prepare($query, $wpdb->esc_like(PREFIX . $kind) . '%', $most));
    return array_column($rows, 'option_value', 'option_id');
}

function send_queue(): void
{
    // The alternative cron runs as a visitor, who may be shown more than the public is.
    wp_set_current_user(0);
    try {
        do {
            $sent = array_filter(array_map(__NAMESPACE__ . '\send_batch', array_keys(KINDS)));
        } while ($sent);
    } catch (\RuntimeException $error) {
        error_log("newsalign will try again in a minute: {$error->getMessage()}");
    }
}

// Returns whether anything was waiting.
function send_batch(string $kind): bool
{
    global $wpdb;
    [$route, $most] = KINDS[$kind];
    if (!$rows = queued($kind, $most)) {
        return false;
    }
    $records = array_values(array_filter(array_map(fn ($id) => record($kind, (int) $id), $rows)));
    try {
        foreach (post($route, $records) as $index => $result) {
            if (isset($result['reason'])) {
                error_log("newsalign rejected $kind {$records[$index]['id']}: {$result['detail']}");
            }
        }
    } catch (\LengthException $error) {
        error_log("newsalign left out $kind " . implode(', ', $rows) . ": {$error->getMessage()}");
    }
    $done = implode(',', array_map('intval', array_keys($rows)));
    return (bool) $wpdb->query("DELETE FROM $wpdb->options WHERE option_id IN ($done)");
}

// The time is taken first, so that any later change has a later one.
function record(string $kind, int $id): ?array
{
    $head = ['id' => (string) $id, 'updated_at' => (new \DateTime())->format('Y-m-d\TH:i:s.uP')];
    // This process may hold a copy from before the change.
    wp_cache_delete($id, $kind === 'comment' ? 'comment' : 'posts');
    try {
        return $head + (__NAMESPACE__ . "\\{$kind}_record")($id);
    } catch (\Throwable $error) {
        error_log("newsalign left out $kind $id, which WordPress cannot render: " . get_class($error));
        return null;
    }
}

// Returns each record's result. Only a LengthException would recur.
function post(string $route, array $records, int $timeout = TIMEOUT_SECONDS): array
{
    $response = wp_remote_post(untrailingslashit(setting('server')) . "/api/$route", [
        'headers' => ['Authorization' => 'Bearer ' . setting('token'), 'Content-Type' => 'application/json'],
        'body' => wp_json_encode($records, JSON_UNESCAPED_UNICODE | JSON_UNESCAPED_SLASHES),
        'timeout' => $timeout,
        'redirection' => 0,
    ]);
    if (is_wp_error($response)) {
        throw new \RuntimeException("The server cannot be reached: {$response->get_error_message()}");
    }
    $status = wp_remote_retrieve_response_code($response);
    $answer = json_decode(wp_remote_retrieve_body($response), true);
    if ($status === 413) {
        throw new \LengthException('The request is too large for the server or its proxy.');
    }
    if (!is_array($answer['results'] ?? null)) {
        $cause = is_string($answer['error'] ?? null) ? $answer['error'] : 'it is not newsalign';
        throw new \RuntimeException("The server answered $status: $cause.");
    }
    return $answer['results'];
}
