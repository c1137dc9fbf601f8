<?php
// Removes the settings, which hold the token, and any changes that were still waiting.

defined('WP_UNINSTALL_PLUGIN') || exit;

global $wpdb;
delete_option('newsalign');
$wpdb->query("DELETE FROM $wpdb->options WHERE option_name LIKE 'newsalign\\_queued\\_%'");
