from allauth.account import views as allauth
from allauth.mfa.base import views as second_factor
from allauth.mfa.webauthn import views as passkeys
from django.urls import URLPattern, URLResolver, include, path, re_path

from workspaces import login_endpoints
from workspaces.access import Rule, declared, public, signed_in
from workspaces.erasure import pages as erasure
from workspaces.pages import connect, domains, entry, general, groups, invitations, logins, members, profile

# These two are steps of signing in; the rest of allauth's second-factor pages need a signed-in person.
public(second_factor.authenticate)
public(passkeys.login_webauthn)

# Listed one by one, so that a flow that allauth adds is not exposed without a rule.
accounts: list[URLPattern | URLResolver] = [
    path("logout/", public(allauth.logout), name="account_logout"),
    path("reauthenticate/", signed_in(allauth.reauthenticate), name="account_reauthenticate"),
    path("confirm/<str:key>/", profile.confirm_address, name="account_confirm_email"),
    path("confirm/", public(allauth.email_verification_sent), name="account_email_verification_sent"),
    path("2fa/", declared(include("allauth.mfa.urls"), Rule.SIGNED_IN)),
    path("signup/", public(allauth.signup), name="account_signup"),
    path("inactive/", public(allauth.account_inactive), name="account_inactive"),
    path("profile/", profile.profile, name="profile"),
    path("erase/", erasure.erase_account, name="erase_account"),
    path("email/", profile.verify_address, name="account_email"),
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

settings = [
    path("", general.general, name="general"),
    path("second-factor/", general.second_factor, name="second_factor"),
    path("seats/", general.seat_limit, name="seat_limit"),
    path("delete/", general.delete, name="delete_workspace"),
    path("reopen/", general.reopen, name="reopen_workspace"),
    path("restore/", general.restore, name="restore_workspace"),
    path("members/", members.member_list, name="members"),
    path("members/leave/", members.leave, name="leave"),
    path("members/<uuid:member_id>/role/", members.change_role, name="change_role"),
    path("members/<uuid:member_id>/transfer/", members.transfer, name="transfer"),
    path("members/<uuid:member_id>/remove/", members.remove_member, name="remove_member"),
    path("members/erase/", erasure.erase_member, name="erase_member"),
    path("members/invite/", invitations.invite, name="invite"),
    path("members/invitations/<uuid:invitation_id>/resend/", invitations.resend, name="reinvite"),
    path("members/invitations/<uuid:invitation_id>/revoke/", invitations.revoke, name="uninvite"),
    path("groups/", groups.group_list, name="groups"),
    path("groups/<uuid:group_id>/", groups.edit_group, name="edit_group"),
    path("groups/<uuid:group_id>/delete/", groups.delete_group, name="delete_group"),
    path("domains/", domains.domain_list, name="domains"),
    path("domains/new/", domains.edit_domain, name="new_domain"),
    path("domains/<uuid:domain_id>/", domains.edit_domain, name="edit_domain"),
    path("domains/<uuid:domain_id>/archive/", domains.archive_domain, name="archive_domain"),
]

workspace: list[URLPattern | URLResolver] = [
    path("connect/", connect.connect, name="connect"),
    path("keys/<uuid:key_id>/status/", connect.key_status, name="key_status"),
    path("keys/<uuid:key_id>/revoke/", connect.revoke_key, name="revoke_key"),
    path("settings/", include(settings)),
]

client = [
    path("login", login_endpoints.begin, name="begin_login"),
    path("confirm", logins.confirm, name="confirm_login"),
    path("key", login_endpoints.fetch_key, name="finish_login"),
    path("logout", login_endpoints.log_out, name="end_login"),
]

urlpatterns = [
    path("", entry.home, name="home"),
    path("setup/<str:token>/", entry.first_owner, name="setup"),
    path("join/<str:token>/", entry.join, name="join"),
    path("workspaces/new/", entry.new_workspace, name="new_workspace"),
    path("accounts/", include(accounts)),
    path("client/", include(client)),
    path("w/<name:workspace>/", include(workspace)),
]
