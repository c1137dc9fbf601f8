<?php
// The page under Settings, newsalign. A constant in wp-config.php overrides its field.

namespace Newsalign;

defined('ABSPATH') || exit;

const FIELDS = [
    'server' => ['Server', 'url', 'Where WordPress reaches it, such as http://127.0.0.1:8080'],
    'token' => ['Token', 'password', "The server's token. Leave it empty to keep the saved one."],
    'script' => ['Script', 'url', "Where readers' browsers reach it, such as https://example.org/newsalign/embed.js"],
    'button' => ['Button', 'text', 'A CSS selector for the element that is to hold the button, such as .entry-meta. It may be empty.'],
];

function constant_name(string $name): string
{
    return 'NEWSALIGN_' . strtoupper($name);
}

function setting(string $name): string
{
    return defined(constant_name($name)) ? constant(constant_name($name)) : get_option('newsalign')[$name] ?? '';
}

function sanitized($given): array
{
    $text = fn ($name) => is_string($given[$name] ?? null) ? sanitize_text_field($given[$name]) : '';
    return [
        'server' => esc_url_raw($text('server'), ['http', 'https']),
        'token' => $text('token') ?: get_option('newsalign')['token'] ?? '',
        'script' => esc_url_raw($text('script'), ['http', 'https']),
        'button' => $text('button'),
    ];
}

function print_field(string $name): void
{
    [, $type, $help] = FIELDS[$name];
    $is_fixed = defined(constant_name($name));
    printf(
        '<input id="newsalign-%1$s" name="newsalign[%1$s]" type="%2$s" value="%3$s" class="regular-text" autocomplete="%4$s"%5$s>'
            . '<p class="description">%6$s</p>',
        $name,
        $type,
        $name === 'token' ? '' : esc_attr(setting($name)),
        $name === 'token' ? 'new-password' : 'off',
        $is_fixed ? ' disabled' : '',
        esc_html($is_fixed ? 'wp-config.php sets this, as ' . constant_name($name) . '.' : $help)
    );
}

// Posting no records tests both the address and the token.
function print_status(): void
{
    try {
        post('comments', [], 3);
        [$level, $message] = ['success', 'The server is connected.'];
    } catch (\Exception $error) {
        [$level, $message] = ['error', $error->getMessage()];
    }
    $waiting = count(queued('', PHP_INT_MAX));
    printf(
        '<div class="notice notice-%s inline"><p>%s</p><p>Changes waiting to be sent: %d</p></div>',
        $level,
        esc_html($message),
        $waiting
    );
}

function print_page(): void
{
    echo '<div class="wrap"><h1>newsalign</h1>';
    if (setting('server')) {
        print_status();
    }
    echo '<form method="post" action="options.php">';
    settings_fields('newsalign');
    do_settings_sections('newsalign');
    submit_button();
    printf(
        '</form><p>To load your history, run <code>newsalign sync wordpress %s --server %s --token-file FILE</code></p></div>',
        esc_html(home_url()),
        esc_html(setting('server') ?: 'URL')
    );
}

add_action('admin_menu', function () {
    add_options_page('newsalign', 'newsalign', 'manage_options', 'newsalign', __NAMESPACE__ . '\print_page');
});

add_action('admin_init', function () {
    register_setting('newsalign', 'newsalign', ['sanitize_callback' => __NAMESPACE__ . '\sanitized']);
    add_settings_section('newsalign', '', '__return_null', 'newsalign');
    foreach (FIELDS as $name => [$label]) {
        $options = ['label_for' => "newsalign-$name"];
        add_settings_field($name, $label, fn () => print_field($name), 'newsalign', 'newsalign', $options);
    }
});
