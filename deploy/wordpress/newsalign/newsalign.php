<?php
/**
 * Plugin Name: newsalign
 * Description: Shows readers' comments beside the sentences that they are about.
 * Version: 0.1.0
 * Requires at least: 5.7
 * Requires PHP: 7.4
 * Update URI: false
 */

namespace Newsalign;

defined('ABSPATH') || exit;

require __DIR__ . '/records.php';
require __DIR__ . '/queue.php';
require __DIR__ . '/settings.php';

add_action('wp_head', function () {
    $post = get_queried_object();
    if (is_singular() && setting('script') && is_article($post) && is_public($post)) {
        wp_print_script_tag([
            'src' => setting('script'),
            'async' => true,
            'data-article' => (string) $post->ID,
            'data-comment-box' => '#comment',
            'data-button' => setting('button') ?: false,
        ]);
    }
});

// Every change to a comment clears its cache. The eraser of personal data fires no other action.
add_action('clean_comment_cache', fn ($id) => note_change('comment', $id));

add_action('wp_after_insert_post', function ($id, $post, $is_update, $before) {
    $was_public = $before && is_public($before);
    if (!is_article($post) || !($was_public || is_public($post))) {
        return;
    }
    note_change('article', $id);
    if ($was_public !== is_public($post)) {
        foreach (get_comments(['post_id' => $id, 'status' => 'any', 'fields' => 'ids']) as $comment) {
            note_change('comment', $comment);
        }
    }
}, 10, 4);

add_action('deleted_post', function ($id, $post) {
    if (is_article($post) && $post->post_status !== 'auto-draft') {
        note_change('deletion', $id);
    }
}, 10, 2);

add_filter('cron_schedules', fn ($schedules) => $schedules + [
    'newsalign' => ['interval' => MINUTE_IN_SECONDS, 'display' => 'Every minute'],
]);
add_action('init', function () {
    if (setting('server') && !wp_next_scheduled('newsalign_retry')) {
        wp_schedule_event(time() + MINUTE_IN_SECONDS, 'newsalign', 'newsalign_retry');
    }
});
add_action('newsalign_retry', __NAMESPACE__ . '\send_queue');
add_action('newsalign_send_queue', __NAMESPACE__ . '\send_queue');

register_deactivation_hook(__FILE__, function () {
    wp_clear_scheduled_hook('newsalign_retry');
    wp_clear_scheduled_hook('newsalign_send_queue');
});
