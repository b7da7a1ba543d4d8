from allauth.account import views as allauth
from allauth.mfa.base import views as second_factor
from allauth.mfa.webauthn import views as passkeys
from django.urls import URLPattern, URLResolver, include, path, re_path

from workspaces.auth.access import Rule, declared, public, signed_in
from workspaces.erasure.views import erase_account, erase_member
from workspaces.views import account, client_login, connect, domains, members, settings

# These two are steps of signing in; the rest of allauth's second-factor pages need a signed-in person.
public(second_factor.authenticate)
public(passkeys.login_webauthn)

# Listed one by one, so that a flow that allauth adds is not exposed without a rule.
accounts: list[URLPattern | URLResolver] = [
    path("logout/", public(allauth.logout), name="account_logout"),
    path("reauthenticate/", signed_in(allauth.reauthenticate), name="account_reauthenticate"),
    path("confirm/<str:key>/", account.confirm_address, name="account_confirm_email"),
    path("confirm/", public(allauth.email_verification_sent), name="account_email_verification_sent"),
    path("2fa/", declared(include("allauth.mfa.urls"), Rule.SIGNED_IN)),
    path("signup/", public(allauth.signup), name="account_signup"),
    path("inactive/", public(allauth.account_inactive), name="account_inactive"),
    path("profile/", account.profile, name="profile"),
    path("erase/", erase_account, name="erase_account"),
    path("email/", account.verify_address, name="account_email"),
    path("password/change/", signed_in(allauth.password_change), name="account_change_password"),
    path("password/set/", signed_in(allauth.password_set), name="account_set_password"),
    path("password/reset/", public(allauth.password_reset), name="account_reset_password"),
    path("password/reset/sent/", public(allauth.password_reset_done), name="account_reset_password_done"),
    path(
        "password/reset/done/",
        public(allauth.password_reset_from_key_done),
        name="account_reset_password_from_key_done",
    ),
    re_path(
        r"^password/reset/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>.+)/$",
        public(allauth.password_reset_from_key),
        name="account_reset_password_from_key",
    ),
]

settings_pages: list[URLPattern | URLResolver] = [
    path("", settings.general, name="general"),
    path("language/", settings.language, name="language"),
    path("second-factor/", settings.second_factor, name="second_factor"),
    path("seats/", settings.seat_limit, name="seat_limit"),
    path("delete/", settings.delete, name="delete_workspace"),
    path("reopen/", settings.reopen, name="reopen_workspace"),
    path("restore/", settings.restore, name="restore_workspace"),
    path("members/", members.member_list, name="members"),
    path("members/leave/", members.leave, name="leave"),
    path("members/<uuid:member_id>/role/", members.change_role, name="change_role"),
    path("members/<uuid:member_id>/transfer/", members.transfer, name="transfer"),
    path("members/<uuid:member_id>/remove/", members.remove_member, name="remove_member"),
    path("members/erase/", erase_member, name="erase_member"),
    path("members/invite/", members.invite, name="invite"),
    path("members/invitations/<uuid:invitation_id>/resend/", members.resend, name="reinvite"),
    path("members/invitations/<uuid:invitation_id>/revoke/", members.revoke, name="uninvite"),
    path("channels/", include("workspaces.deliveries.urls")),
    path("groups/", domains.group_list, name="groups"),
    path("groups/<uuid:group_id>/", domains.edit_group, name="edit_group"),
    path("groups/<uuid:group_id>/delete/", domains.delete_group, name="delete_group"),
    path("domains/", domains.domain_list, name="domains"),
    path("domains/new/", domains.edit_domain, name="new_domain"),
    path("domains/<uuid:domain_id>/", domains.edit_domain, name="edit_domain"),
    path("domains/<uuid:domain_id>/archive/", domains.archive_domain, name="archive_domain"),
]

workspace: list[URLPattern | URLResolver] = [
    path("connect/", connect.connect, name="connect"),
    path("keys/<uuid:key_id>/status/", connect.key_status, name="key_status"),
    path("keys/<uuid:key_id>/revoke/", connect.revoke_key, name="revoke_key"),
    path("settings/", include(settings_pages)),
]

client = [
    path("login", client_login.begin, name="begin_login"),
    path("confirm", client_login.confirm, name="confirm_login"),
    path("key", client_login.fetch_key, name="finish_login"),
    path("logout", client_login.log_out, name="end_login"),
]

urlpatterns = [
    path("", account.home, name="home"),
    path("setup/<str:token>/", account.first_owner, name="setup"),
    path("join/<str:token>/", account.join, name="join"),
    path("workspaces/new/", account.new_workspace, name="new_workspace"),
    path("accounts/", include(accounts)),
    path("client/", include(client)),
    path("w/<name:workspace>/", include(workspace)),
]
