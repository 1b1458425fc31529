// The CEL that policies use. Each expression is observed as true, false, an error at run time, or rejected when the policy is written.
import { observeExpressions } from "./support/cel.mjs";

const EXPRESSIONS = `
has(object.spec.containers) && !has(object.spec.initContainers)
has(object.spec.hostNetwork)
has(object.spec.affinity.nodeAffinity)
object.spec.hostNetwork == false
object.spec.automountServiceAccountToken == false
object.metadata.labels['example.com/team'] == 'red' && 'app' in object.metadata.labels
object.metadata.labels['absent'] == ''
object.kind == 'Pod' && object.apiVersion == 'v1' && object.metadata.namespace == 'default'
object.spec.containers.all(c, c.image.startsWith('registry.example.com/'))
object.spec.containers.exists(c, c.image.endsWith(':latest'))
object.spec.containers.exists_one(c, c.image.contains(':'))
object.spec.containers.map(c, c.name) == ['app', 'proxy']
object.spec.containers.filter(c, has(c.ports)).size() == 1
object.spec.containers.all(c, c.securityContext.runAsNonRoot)
object.spec.containers.exists(c, c.securityContext.runAsNonRoot)
object.spec.containers[2].name == 'a'
object.metadata.labels.all(k, k.size() > 2)
object.metadata.labels.exists(k, v, k == 'app' && v == 'web')
'red' in object.metadata.labels.transformList(k, v, v)
object.spec.?initContainers.orValue([]).size() == 0
object.spec.containers.all(c, c.?securityContext.?runAsNonRoot.orValue(false))
object.metadata.labels[?'absent'].hasValue()
object.metadata.?labels.app == optional.of('web')
object.metadata.?name.optMap(n, n.size()).value() == 3
object.spec.terminationGracePeriodSeconds / 2 == 2 && type(object.spec.terminationGracePeriodSeconds) == int
object.spec.terminationGracePeriodSeconds < 5.5 && object.spec.terminationGracePeriodSeconds == 5.0
object.spec.terminationGracePeriodSeconds + 0.5 > 5.0
object.metadata.name == 1
object.metadata.name > 1
1 / (object.spec.terminationGracePeriodSeconds - 5) == 0
9223372036854775807 + object.spec.terminationGracePeriodSeconds > 0
object.spec.absent == 1 && false
object.spec.absent == 1 || true
(size(object.metadata.name) > 2 ? 'long' : 'short') == 'long'
int('42') == 42 && string(42) == '42' && double('1.5') == 1.5 && -7 % 3 == -1
int(object.metadata.name) == 0
size('héllo😀') == 6 && size(bytes('é')) == 2
{'a': [1]} == {'a': [1]} && [1, 2] + [3] == [1, 2, 3] && 2 in [1, 2]
object.metadata.name.matches('^w[a-z]+$') && 'a-web-b'.matches('web')
'WEB'.matches('(?i)^web$')
'web'.matches('(?=w)web')
'abc 123 45'.find('[0-9]+') == '123' && 'abc 123 45'.findAll('[0-9]+') == ['123', '45']
object.spec.containers[0].image.split(':')[1] == '1.2.3' && 'a:b:c'.split(':', 2) == ['a', 'b:c']
' Ab '.trim().lowerAscii() == 'ab' && 'é-a'.upperAscii() == 'é-A'
'a.b.c'.replace('.', '/') == 'a/b/c' && 'hello'.substring(1, 3) == 'el' && 'hello'.charAt(1) == 'e'
'hello'.indexOf('l') == 2 && 'hello'.lastIndexOf('l') == 3 && ['a', 'b'].join(', ') == 'a, b'
object.metadata.name.substring(9) == ''
'%s has %d'.format([object.metadata.name, 2]) == 'web has 2' && strings.quote('a') == '"a"'
[1, 2, 3].sum() == 6 && [1, 2, 3].max() == 3 && [1, 2, 3].min() == 1 && [1, 2].isSorted() && ['a', 'b'].indexOf('b') == 1
[2, 1].sort() == [1, 2]
sets.contains(['a', 'b'], ['a']) && sets.equivalent([1, 1], [1]) && !sets.intersects([1], [2])
quantity(object.spec.containers[0].resources.limits.memory).isLessThan(quantity('1Gi'))
quantity('1G').isGreaterThan(quantity('1Gi'))
quantity('500m').add(quantity('0.5')).compareTo(quantity('1')) == 0 && quantity('1Ki').asInteger() == 1024
isQuantity('1 Gi')
quantity(object.metadata.name).isInteger()
url('https://example.com:8443/a?k=v').getHost() == 'example.com:8443' && url('https://example.com/a').getScheme() == 'https' && url('https://example.com:1/').getHostname() == 'example.com'
isURL('example.com/a')
cidr('10.0.0.0/8').containsIP('10.1.2.3') && ip('::1').family() == 6 && ip('127.0.0.1').isLoopback()
cidr('10.0.0.0/16').containsCIDR('10.0.0.0/8')
isIP('010.0.0.1')
duration('1h30m') > duration('89m') && timestamp('2024-01-01T00:00:00Z') + duration('24h') == timestamp('2024-01-02T00:00:00Z')
timestamp(object.metadata.creationTimestamp).getFullYear() > 2000
duration('1d') > duration('1h')
format.dns1123Label().validate('Not_valid').hasValue() && !format.dns1123Label().validate('valid').hasValue()
semver('1.10.0').isGreaterThan(semver('1.9.0')) && !isSemver('v1.2')
request.subResource == ''
has(request.userInfo.extra)
cel.bind(a, 1, a == 1)
base64.decode('YQ==') == b'a'
math.greatest(1, 2) == 2
`
  .trim()
  .split("\n");

export default (t) => observeExpressions(t, EXPRESSIONS);
