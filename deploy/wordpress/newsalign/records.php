<?php
// Posts and comments as newsalign's records. They must equal those that `newsalign sync` makes from
// the REST API, or each would undo the other's work.

namespace Newsalign;

defined('ABSPATH') || exit;

function is_article(?\WP_Post $post): bool
{
    return $post
        && $post->post_type !== 'attachment'
        && is_post_type_viewable($post->post_type)
        && post_type_supports($post->post_type, 'comments');
}

function is_public(\WP_Post $post): bool
{
    return $post->post_status === 'publish' && $post->post_password === '';
}

// The text is rendered, since the script must find its sentences in the page.
function article_record(int $id): array
{
    $post = get_post($id);
    if (!$post || !is_public($post)) {
        return ['withdrawn' => true];
    }
    $GLOBALS['post'] = $post;
    setup_postdata($post);
    return [
        'url' => get_permalink($post),
        'title' => get_the_title($post),
        'text' => apply_filters('the_content', $post->post_content),
        'created_at' => $post->post_date_gmt,
        'withdrawn' => false,
    ];
}

// A hide erases the text as a deletion does, but a restored backup can undo it.
function comment_record(int $id): array
{
    $comment = get_comment($id);
    if (!$comment) {
        return ['hidden' => true];
    }
    $post = $comment->comment_post_ID ? get_post($comment->comment_post_ID) : null;
    $is_shown = $comment->comment_approved === '1' && get_comment_type($comment) === 'comment';
    if (!($is_shown && is_article($post) && is_public($post))) {
        return ['article_id' => $comment->comment_post_ID, 'hidden' => true];
    }
    return [
        'article_id' => $comment->comment_post_ID,
        'parent_id' => $comment->comment_parent ?: null,
        'text' => apply_filters('comment_text', $comment->comment_content, $comment, []),
        'author_name' => html_entity_decode($comment->comment_author, ENT_QUOTES | ENT_HTML5, 'UTF-8'),
        'author_url' => $comment->comment_author_url,
        'link' => get_comment_link($comment),
        'created_at' => $comment->comment_date_gmt,
        'hidden' => false,
    ];
}

function deletion_record(int $id): array
{
    return ['deleted' => true];
}
